"""Resource variables, in which a streaming model keeps its past, as inputs and outputs."""

from dataclasses import replace

from engine.errors import InputError
from engine.events import log
from engine.graph.names import Names
from engine.importers.channels_last.source import Declared, Operator, Source

ACCESSES = ("READ_VARIABLE", "ASSIGN_VARIABLE")


def with_open_state(source: Source) -> Source:
    """A variable `v` that is written becomes the input `v` and the output `v/next`.

    Its accesses become copies. One that is only read is the constant that it starts from.
    """
    variables = _variables(source)
    if not variables:
        return source
    accesses = [op for op in source.operators if op.type in ACCESSES]
    last_writes = {_variable(op, variables): op for op in accesses if op.type == "ASSIGN_VARIABLE"}
    first_values = _first_values(source)
    names, tensors = Names(source.tensors), dict(source.tensors)
    inputs, outputs, operators = list(source.inputs), list(source.outputs), []
    current: dict[str, str | None] = {}
    for operator in source.operators:
        if operator.type == "READ_VARIABLE":
            variable = _variable(operator, variables)
            if variable not in current:
                current[variable] = name = names.fresh(variable)
                first = first_values.get(variable)
                if variable in last_writes or first is None:
                    tensors[name] = source.tensors[operator.outputs[0]]
                    inputs.append(name)
                    _tell_start(name, first)
                else:
                    tensors[name] = first
            operators.append(replace(operator, inputs=(current[variable],)))
        elif operator.type == "ASSIGN_VARIABLE":
            variable = _variable(operator, variables)
            current[variable] = written = operator.inputs[1]
            if operator is last_writes[variable]:
                outputs.append(name := names.fresh(f"{variable}/next"))
                tensors[name] = replace(source.tensors[written or ""], array=None)
                operators.append(Operator(name, operator.type, (written,), (name,)))
        elif operator.type not in ("VAR_HANDLE", "CALL_ONCE"):
            operators.append(operator)
    return Source(operators, tensors, tuple(inputs), tuple(outputs))


def _variables(source: Source) -> dict[str | None, str]:
    """The name of the variable behind each handle."""
    return {
        handle: operator.options.get("shared_name") or handle
        for operator in source.operators
        if operator.type == "VAR_HANDLE"
        for handle in operator.outputs
    }


def _variable(access: Operator, variables: dict[str | None, str]) -> str:
    counts = (1, 1) if access.type == "READ_VARIABLE" else (2, 0)
    is_whole = (len(access.inputs), len(access.outputs)) == counts and None not in access.inputs
    if not is_whole or access.inputs[0] not in variables:
        raise InputError(f"{access.type} needs the handle of a variable", layer=access.name)
    return variables[access.inputs[0]]


def _first_values(source: Source) -> dict[str, Declared]:
    """The constants that the file assigns before the first run."""
    values = {}
    for call in (operator for operator in source.operators if operator.type == "CALL_ONCE"):
        setup = call.options.get("init_subgraph_index")
        if not isinstance(setup, Source):
            raise InputError("CALL_ONCE names no subgraph", layer=call.name)
        variables = _variables(setup)
        for operator in setup.operators:
            if operator.type == "ASSIGN_VARIABLE":
                variable = _variable(operator, variables)
                if (value := setup.tensors[operator.inputs[1] or ""]).array is not None:
                    values[variable] = value
    return values


def _tell_start(name: str, first: Declared | None) -> None:
    if first is not None and first.array is not None and not first.array.any():
        log.info("The variable '%s' is an input here, and starts from zeros", name)
    else:
        log.warning("The variable '%s' is an input here, and does not start from zeros", name)
