"""Translates nvcc's PTX to C, instruction by instruction: ptx_twin.py IN.ptx OUT.c"""

import re
import sys
from pathlib import Path

from ptx_instructions import Instruction, bits_of, translate

SHARED_OFFSET_BITS = 24
SPECIAL_REGISTERS = {
    "%tid.x": "simt_thread()",
    "%ctaid.x": "simt_block()",
    "%nctaid.x": "simt_blocks()",
}
KERNEL = re.compile(
    r"^\.visible \.entry (\w+)\(\s*\.param [^\n]* (\w+)\[(\d+)\]\s*\).*?^\{$(.*?)^\}$",
    re.MULTILINE | re.DOTALL,
)
VARIABLE = r"\.align \d+ \.(\w+)\s+(\w+)(?:\[(\d+)\])?;"
CONSTANT_TABLE = re.compile(r"^\.const \.align \d+ \.b8 (\w+)\[(\d+)\](?: = (.*))?;", re.MULTILINE)


def operand(text):
    if text.startswith("{"):
        return [operand(part.strip()) for part in text[1:-1].split(",")]
    if text.startswith("["):
        return " + ".join(operand(term) for term in text[1:-1].split("+"))
    if re.fullmatch(r"0[fd][0-9A-F]+", text):
        return f"(reg)0x{text[2:]}"
    if re.fullmatch(r"-?\d\w*", text):
        return f"(reg){int(text.rstrip('U'), 0) % 2**64:#x}"
    return SPECIAL_REGISTERS.get(text, text.replace("%", "").replace("$", ""))


def statement(line, where):
    guard, opcode, rest = re.fullmatch(r"(?:@(\S+) )?(\S+?)(?:\s+(.*))?;", line).groups()
    operands = [operand(text) for text in re.findall(r"\{.*?\}|[^,\s]+", rest or "")]
    try:
        code = translate(Instruction.parse(opcode, operands, where))
    except KeyError:
        sys.exit(f"{where}: ptx_instructions.py does not know this instruction: {line}")
    return f"if ({guard.replace('%', '')}) {{ {code} }}" if guard else f"{{ {code} }}"


def registers(line):
    name, count = re.fullmatch(r"\.reg \S+\s+%?(\w+)(?:<(\d+)>)?;", line).groups()
    names = [f"{name}{number}" for number in range(int(count))] if count else [name]
    return f"reg {', '.join(names)};"


def local_variable(line):
    kind, name, count = re.search(VARIABLE, line).groups()
    size = bits_of(kind) // 8 * int(count or 1)
    return f"_Alignas(16) char {name}_bytes[{size}]; const reg {name} = (reg){name}_bytes;"


def body(text, files):
    where = "an unknown line"
    for line in (line.split("//")[0].strip() for line in text.splitlines()):
        if line.startswith(".loc\t"):
            file, number = line.split()[1:3]
            where = f"{Path(files[file]).name}:{number}"
        elif line.startswith(".reg"):
            yield registers(line)
        elif line.startswith(".local"):
            yield local_variable(line)
        elif line.endswith(":"):
            yield f"{operand(line[:-1])}:;"
        elif line in ("{", "}"):
            yield line
        elif line and not line.startswith((".pragma", ".shared")):
            yield statement(line, where)


def shared_variables(text):
    sizes = []
    for number, (kind, name, count) in enumerate(re.findall(r"\.shared " + VARIABLE, text)):
        yield f"static const reg {name} = {number << SHARED_OFFSET_BITS};"
        sizes.append(bits_of(kind) // 8 * int(count or 1))
    yield f"const uint64_t twin_shared_sizes[] = {{{', '.join(map(str, [*sizes, 0]))}}};"


def file_variables(text):
    for kind, name, count in re.findall(
        r"^(?:\.visible )?\.global " + VARIABLE, text, re.MULTILINE
    ):
        yield f"const uint64_t {name}_variable_size = {bits_of(kind) // 8 * int(count or 1)};"
    for name, count, values in CONSTANT_TABLE.findall(text):
        yield f"static const _Alignas(16) unsigned char {name}_bytes[{count}] = {values or '{0}'};"
        yield f"#define {name} ((reg){name}_bytes)"


def twin(text):
    files = dict(re.findall(r'\.file\s+(\d+) "(.*?)"', text))
    yield '#include "ptx.h"'
    yield from shared_variables(text)
    yield from file_variables(text)
    for name, parameter, size, code in KERNEL.findall(text):
        yield f"const uint64_t {name}_argument_size = {size};"
        yield f"void {name}(const void *argument) {{"
        yield f"const reg {parameter} = (reg)argument;"
        yield from body(code, files)
        yield "}"


if __name__ == "__main__":
    Path(sys.argv[2]).write_text("\n".join(twin(Path(sys.argv[1]).read_text())) + "\n")
