"""PTX instructions as C statements, on the helpers of ptx.h.

What is not here raises an error. That includes all arithmetic that is approximate, or that ptxas
would be free to fuse."""

import re
from dataclasses import dataclass

TYPE = re.compile(r"pred|[bus](8|16|32|64)|f(32|64)")
SPACES = {"param", "local", "const", "shared", "global"}
COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}

# In terms of the operands after the first, as values of the instruction's type.
INTEGER = {
    "add": "(reg){0} + {1}",
    "sub": "(reg){0} - {1}",
    "mul.lo": "(reg){0} * {1}",
    "mad.lo": "(reg){0} * {1} + {2}",
    "mul.hi": "(__int128){0} * {1} >> {bits}",
    "div": "{0} / {1}",
    "rem": "{0} % {1}",
    "neg": "-(reg){0}",
    "abs": "{0} < 0 ? -(reg){0} : (reg){0}",
    "min": "{0} < {1} ? {0} : {1}",
    "max": "{0} > {1} ? {0} : {1}",
    "and": "{0} & {1}",
    "or": "{0} | {1}",
    "xor": "{0} ^ {1}",
    "not": "~{0}",
    "popc": "__builtin_popcountll({0})",
    "shl": "(uint32_t){raw[1]} < {bits} ? (reg){0} << {1} : 0",
    "shr": "(__int128){0} >> ((uint32_t){raw[1]} < {bits} ? {1} : {bits})",
    "bfi": "insert_bits({0}, {1}, {2} & 0xff, {3} & 0xff)",
    "prmt": "permute_bytes({0}, {1}, {2})",
}
FLOAT = {
    "add.rn": "{0} + {1}",
    "sub.rn": "{0} - {1}",
    "mul.rn": "{0} * {1}",
    "div.rn": "{0} / {1}",
    "rcp.rn": "1 / {0}",
    "fma.rn": "fma{f}({0}, {1}, {2})",
    "sqrt.rn": "sqrt{f}({0})",
    "neg": "-{0}",
    "abs": "fabs{f}({0})",
    "min": "minimum({0}, {1})",
    "max": "maximum({0}, {1})",
}
ATOMIC = {
    "add": "old + {0}",
    "min": "old < {0} ? old : {0}",
    "max": "old > {0} ? old : {0}",
    "or": "old | {0}",
    "exch": "{0}",
    "cas": "old == {0} ? {1} : old",
}


def bits_of(kind):
    return 1 if kind == "pred" else int(kind[1:])


def c_type(kind):
    return f"{'int' if kind[0] == 's' else 'uint'}{bits_of(kind)}_t"


def value(operand, kind):
    if kind[0] == "f":
        return f"as_{kind}({operand})"
    return f"({operand} & 1)" if kind == "pred" else f"({c_type(kind)}){operand}"


def assign(register, expression, kind):
    if kind[0] == "f":
        return f"{register} = from_{kind}({expression});"
    return f"{register} = {value(f'({expression})', kind)};"


@dataclass
class Instruction:
    name: str  # with all modifiers but the types
    kinds: list
    operands: list  # C expressions; a vector is a list of them
    where: str

    @classmethod
    def parse(cls, opcode, operands, where):
        words = opcode.split(".")
        name = ".".join(word for word in words if not TYPE.fullmatch(word))
        return cls(name, [word for word in words if TYPE.fullmatch(word)], operands, where)

    @property
    def modifiers(self):
        return self.name.split(".")[1:]

    def values(self):
        return [value(operand, self.kinds[-1]) for operand in self.operands[1:]]

    def bytes_at(self, address, count, access):
        """Declares `at`, the host's pointer to `count` values."""
        space = next(iter(SPACES.intersection(self.modifiers)), "global")
        size = count * bits_of(self.kinds[0]) // 8
        if space in ("param", "local", "const"):
            return f"char *at = (char *)({address});"
        if space == "shared":
            address = f"shared_address({address})"
        return f'char *at = simt_access({address}, {size}, {size}, {access}, "{self.where}");'


def as_list(operand):
    return operand if isinstance(operand, list) else [operand]


def arithmetic(instruction):
    (kind,) = instruction.kinds
    template = (FLOAT if kind[0] == "f" else INTEGER)[instruction.name]
    expression = template.format(
        *instruction.values(),
        raw=instruction.operands[1:],
        bits=bits_of(kind),
        f="f" if kind == "f32" else "",
    )
    return assign(instruction.operands[0], expression, kind)


def multiply(instruction):
    if instruction.modifiers != ["wide"]:
        return arithmetic(instruction)
    kind, (a, b, *_) = instruction.kinds[0], instruction.values()
    addend = "".join(f" + {operand}" for operand in instruction.operands[3:])
    return assign(
        instruction.operands[0], f"(reg){a} * {b}{addend}", f"{kind[0]}{2 * bits_of(kind)}"
    )


def compare(instruction):
    (test,), (a, b) = instruction.modifiers, instruction.values()
    unordered = f"isunordered({a}, {b})"
    if instruction.kinds[0][0] != "f":
        expression = f"{a} {COMPARISONS[test]} {b}"
    elif test.endswith("u"):
        expression = f"{unordered} || {a} {COMPARISONS[test[:-1]]} {b}"
    else:
        expression = f"!{unordered} && {a} {COMPARISONS[test]} {b}"
    return f"{instruction.operands[0]} = {expression};"


def select(instruction):
    result, if_true, if_false, condition = instruction.operands
    return f"{result} = {condition} & 1 ? {if_true} : {if_false};"


def move(instruction):
    to, source = instruction.operands
    width = bits_of(instruction.kinds[0]) // max(len(as_list(to)), len(as_list(source)))
    if isinstance(to, list):
        return " ".join(f"{part} = {source} >> {i * width};" for i, part in enumerate(to))
    parts = (
        f"({part} & low_bits({width})) << {i * width}" for i, part in enumerate(as_list(source))
    )
    return f"{to} = {' | '.join(parts)};"


def convert(instruction):
    (to, source), result, (operand,) = (
        instruction.kinds,
        instruction.operands[0],
        instruction.values(),
    )
    if source[0] == "f" and to[0] != "f" and instruction.modifiers == ["rzi"]:
        limit = c_type(to)[:-2].upper()
        low = f"{limit}_MIN" if to[0] == "s" else "0"
        return f"{result} = saturate({operand}, {low}, {limit}_MAX);"
    if instruction.modifiers in ([], ["rn"]):
        return assign(result, operand, to)
    raise KeyError(instruction.name)


def convert_address(instruction):
    result, address = instruction.operands
    if instruction.modifiers == ["shared"]:
        return f"{result} = shared_address({address});"
    if "shared" in instruction.modifiers:
        raise KeyError(instruction.name)
    return f"{result} = {address};"


def load(instruction):
    registers, address = as_list(instruction.operands[0]), instruction.operands[1]
    kind = instruction.kinds[0].replace("f", "b")
    size = bits_of(kind) // 8
    access = "ACCESS_ATOMIC_READ" if "volatile" in instruction.modifiers else "ACCESS_READ"
    loads = (assign(to, f"load(at + {i * size}, {size})", kind) for i, to in enumerate(registers))
    return f"{instruction.bytes_at(address, len(registers), access)} {' '.join(loads)}"


def store(instruction):
    address, registers = instruction.operands[0], as_list(instruction.operands[1])
    size = bits_of(instruction.kinds[0]) // 8
    stores = (f"store(at + {i * size}, {size}, {part});" for i, part in enumerate(registers))
    return f"{instruction.bytes_at(address, len(registers), 'ACCESS_WRITE')} {' '.join(stores)}"


def atomic(instruction):
    (kind,), (result, address, *_) = instruction.kinds, instruction.operands
    if kind[0] == "f":
        raise KeyError(instruction.name)
    size = bits_of(kind) // 8
    new = ATOMIC[instruction.modifiers[-1]].format(*instruction.values()[1:])
    return (
        f"{instruction.bytes_at(address, 1, 'ACCESS_ATOMIC_WRITE')} "
        f"const {c_type(kind)} old = load(at, {size}); store(at, {size}, {new}); {result} = old;"
    )


def shuffle(instruction):
    if instruction.modifiers != ["sync", "idx"]:
        raise KeyError(instruction.name)
    result, operand, lane, *_ = instruction.operands
    return f"{result.split('|')[0]} = simt_shuffle({operand}, {lane});"


SPECIAL = {
    "mul": multiply,
    "mad": multiply,
    "setp": compare,
    "selp": select,
    "mov": move,
    "cvt": convert,
    "cvta": convert_address,
    "ld": load,
    "st": store,
    "atom": atomic,
    "shfl": shuffle,
    "bar": lambda instruction: "simt_barrier();",
    "bra": lambda instruction: f"goto {instruction.operands[0]};",
    "ret": lambda instruction: "return;",
}


def translate(instruction):
    return SPECIAL.get(instruction.name.split(".")[0], arithmetic)(instruction)
