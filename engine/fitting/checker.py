"""Every way in which a model does not fit a target, found at once and without weights."""

import dataclasses
from collections import Counter
from collections.abc import Collection, Iterator
from functools import partial

import onnx_ir as ir
from msgspec.structs import replace

from engine.events import counted, quietly
from engine.fitting.fitter import Change, fit
from engine.fitting.memory import too_large
from engine.fitting.substitutions import substituted
from engine.graph.ancestry import SourceLayer
from engine.graph.custom import CUSTOM_LAYER_ADVICE, UNKNOWN_DOMAIN, UNSHAPED_DOMAIN
from engine.graph.model import Model
from engine.graph.values import attribute, constant_input, name_of
from engine.rewrites import rewrite
from engine.targets import source_facts
from engine.targets.marks import CPU, marked_layers, with_reported_outputs
from engine.targets.operations import Operation
from engine.targets.partition import Part, arrange, lack_of, partition
from engine.targets.problem import Problem, Severity, Verdicts
from engine.targets.rules import Violation, rules_of, violation_of
from engine.targets.schema import Target

_SEVERITIES = ("error", "warning", "note")
_USUAL_FIX = "Replace it with layers that the target has, or end the network before it."
_SMALLER_FIX = "Give it a narrower input or fewer input channels, or split it and add the parts."
_MOST_NOTES_ALIKE = 3
_ON_CPU = "it runs on the CPU"
_NO_FIX = "Nothing needs to change."


def examine(
    model: Model,
    target: Target,
    on_cpu: Collection[str] = (),
    substitutions: Collection[str] = (),
    bits: int = 8,
) -> Verdicts:
    """`on_cpu` names the source layers that the user keeps off the NPU."""
    return Examination(model, target, on_cpu, substitutions, bits).verdicts()


def _with_thin_weights(model: Model) -> Model:
    """A copy with one input channel in each kernel, so that folding into them costs nothing."""
    result = model.copy()
    for node in result.graph:
        is_linear = node.op_type == "Conv" or (node.op_type == "Gemm" and attribute(node, "transB"))
        weights = constant_input(node, 1) if is_linear and not node.domain else None
        if weights is not None and (value := node.inputs[1]) and len(value.uses()) == 1:
            value.const_value = ir.tensor(weights[:, :1], name=value.name)
            value.shape = ir.Shape(weights[:, :1].shape)
    return result


def _with_fewer_notes(problems: list[Problem]) -> list[Problem]:
    """Of many notes that say the same, the first stands for all."""
    alike = Counter(problem.message for problem in problems if problem.severity == "note")
    kept, said = [], set()
    for problem in problems:
        count = alike[problem.message]
        if count <= _MOST_NOTES_ALIKE:
            kept.append(problem)
        elif problem.message not in said:
            said.add(problem.message)
            kept.append(replace(problem, message=f"{problem.message} (and {count - 1} more alike)"))
    return kept


class Examination:
    """Problems are those of the file as it is. Placement is that of the fitted model, `fit`."""

    def __init__(
        self,
        model: Model,
        target: Target,
        on_cpu: Collection[str] = (),
        substitutions: Collection[str] = (),
        bits: int = 8,
    ) -> None:
        on_cpu = frozenset(on_cpu)
        marked = marked_layers(model, CPU) if target.reads_marks else frozenset()
        self.source, self.target = model, target
        self.types = target.layer_types.get(model.format)
        # A toolchain that has no fallback learns of the user's choice only from a mark.
        self.excused = marked | (on_cpu if target.cpu_fallback != "none" else frozenset())
        reported = with_reported_outputs(model) if target.reads_marks else model
        apart = on_cpu | marked
        with quietly():
            self.model = rewrite(_with_thin_weights(reported), apart)
        self.fit = as_it_is = fit(self.model, target, apart)
        if substitutions:
            changed, _ = substituted(self.model, substitutions, apart)
            self.fit = fit(changed, target, apart)
        self.untiled = too_large(self.fit.partition, bits, target.hardware)
        if self.untiled:
            placed = partition(self.fit.model, target, apart, self.untiled)
            self.fit = self.fit._replace(partition=placed)
        self.operations = as_it_is.before.operations
        self.violations, self.cured = as_it_is.before.violations, as_it_is.cured
        staying = {name for op in as_it_is.partition.reasons for name in op.sources}
        self.cured_layers = {
            name: change
            for operation, change in self.cured.items()
            for name in operation.sources
            if name not in staying
        }

    def verdicts(self) -> Verdicts:
        problems = self._in_order(
            [
                *self._network_problems(),
                *self._port_problems(),
                *(p for layer in self.source.layers.values() for p in self._layer_problems(layer)),
                *(p for operation in self.operations for p in self._operation_problems(operation)),
                *self._unchecked(),
                *self._too_large(),
            ]
        )
        cpu_reasons: dict[str, str] = {}
        for operation, reason in self.fit.partition.reasons.items():
            if not _has_domain(operation, UNSHAPED_DOMAIN):
                cpu_reasons |= {n: reason for n in operation.sources if n not in cpu_reasons}
        on_npu = sum(part.on_npu for part in self.fit.partition.parts)
        return Verdicts(
            simulates=not any(_has_domain(op, UNKNOWN_DOMAIN) for op in self.operations),
            vendor_accepts=not any(problem.severity == "error" for problem in problems),
            problems=problems,
            cpu_reasons=cpu_reasons,
            npu_segments=on_npu,
            cpu_segments=len(self.fit.partition.parts) - on_npu,
        )

    def _in_order(self, problems: list[Problem]) -> list[Problem]:
        """Without repeats, and without notes on a layer that has an error."""
        faulty = {problem.layer for problem in problems if problem.severity == "error"}
        kept = [p for p in dict.fromkeys(problems) if p.severity != "note" or p.layer not in faulty]
        places = {name: place for place, name in enumerate(self.source.layers)}
        kept.sort(key=lambda p: (_SEVERITIES.index(p.severity), places.get(p.layer, -1)))
        return _with_fewer_notes(kept)

    def _problem(self, name: str, severity: Severity, message: str, fix: str) -> Problem:
        layer = self.source.layers.get(name)
        text = f"{layer.type}: {message}" if layer else message[0].upper() + message[1:]
        line = layer.line if layer else None
        return Problem(name, severity, text, fix, line, str(self.source.path))

    def _broken(self, name: str, violation: Violation | None) -> Iterator[Problem]:
        if violation is None:
            return
        rule, message = violation
        is_doubtful = rule.evidence == "assumed" or rule.effect == "caution"
        if self._falls_back(violation):
            yield self._problem(name, "note", f"{_ON_CPU}, because {message}", rule.fix)
        else:
            yield self._problem(name, "warning" if is_doubtful else "error", message, rule.fix)

    def _falls_back(self, violation: Violation) -> bool:
        rule = violation.rule
        by_itself = rule.effect == "fallback" or self.target.cpu_fallback == "all"
        return rule.scope == "operation" and violation.moves_to_cpu and by_itself

    def _network_problems(self) -> Iterator[Problem]:
        model, target = self.source, self.target
        segments = [part for part in self._vendor_parts() if part.on_npu]
        for rule in rules_of(target, "network"):
            read = partial(
                source_facts.network_fact, model=model, segments=len(segments), types=rule.types
            )
            yield from self._broken("", violation_of(rule, read, target, model.format))
        for rule in rules_of(target, "segment"):
            for part in segments:
                read = partial(source_facts.segment_fact, part=part, model=model, types=rule.types)
                violation = violation_of(rule, read, target, model.format)
                yield from self._broken(part.operations[-1].name, violation)

    def _vendor_parts(self) -> tuple[Part, ...]:
        """The vendor runs some layers on the NPU that are on the CPU here, and moves no others."""
        return arrange(self.operations, {op for op in self.operations if self._leaves_npu(op)})

    def _leaves_npu(self, operation: Operation) -> bool:
        if self.excused.intersection(operation.sources):
            return True
        if any(violation.moves_to_cpu for violation in self.violations[operation]):
            return True
        is_taken = self.types is not None and self._type_of(operation) in self.types.npu
        is_unchecked = _has_domain(operation, UNSHAPED_DOMAIN)
        return bool(lack_of(operation, self.target)) and not is_taken and not is_unchecked

    def _port_problems(self) -> Iterator[Problem]:
        writers = {top: name for name, layer in self.source.layers.items() for top in layer.outputs}
        for port in (*self.model.graph.inputs, *self.model.graph.outputs):
            read = partial(source_facts.port_fact, port=port)
            for rule in rules_of(self.target, "port"):
                violation = violation_of(rule, read, self.target, self.source.format)
                yield from self._broken(writers.get(name_of(port), name_of(port)), violation)

    def _layer_problems(self, layer: SourceLayer) -> Iterator[Problem]:
        if self.types and self._is_unlisted(layer):
            message = f"the toolchain of {self.target.name} does not know this layer type"
            severity: Severity = "warning" if self.types.evidence == "assumed" else "error"
            problem = self._problem(layer.name, severity, message, self._fix(layer.type))
            yield _with_cure(problem, self.cured_layers.get(layer.name))
        read = partial(source_facts.layer_fact, layer=layer, model=self.source)
        for rule in rules_of(self.target, "layer"):
            if layer.type in (rule.types or (layer.type,)):
                violation = violation_of(rule, read, self.target, self.source.format)
                yield from self._broken(layer.name, violation)

    def _is_unlisted(self, layer: SourceLayer) -> bool:
        types = self.types
        if types is None or not types.complete or layer.type in types.npu + types.cpu:
            return False
        return not set(layer.outputs) <= set(self.source.inputs)

    def _operation_problems(self, operation: Operation) -> Iterator[Problem]:
        name, layer = operation.name, self.source.layers.get(operation.name)
        if _has_domain(operation, UNSHAPED_DOMAIN):
            return
        if layer and self._is_unlisted(layer):
            return  # it must be replaced whole, so the limits of its parts are beside the point
        if _has_domain(operation, UNKNOWN_DOMAIN):
            yield self._unrunnable(operation)
        elif self.excused.intersection(operation.sources):
            yield self._problem(name, "note", "it is set to run on the CPU", _NO_FIX)
        else:
            change = self.cured.get(operation)
            lack = lack_of(operation, self.target)
            for twin in self._twins(operation):
                for violation in self.violations[operation]:
                    yield from (_with_cure(p, change) for p in self._broken(twin.name, violation))
                if lack and not (change and self._is_listed(twin)):
                    yield _with_cure(self._lacking(twin, lack), change)

    def _twins(self, operation: Operation) -> Iterator[Operation]:
        """Under the name of each layer of its type that it stands for: the file has them all."""
        yield operation
        layers, own = self.source.layers, self._type_of(operation)
        for name in operation.sources:
            if name != operation.name and name in layers and layers[name].type == own:
                yield dataclasses.replace(operation, name=name)

    def _unrunnable(self, operation: Operation) -> Problem:
        if self._is_listed(operation):
            message = "the vendor's toolchain takes this layer, but it cannot be simulated here"
            fix = f"{CUSTOM_LAYER_ADVICE}."
            return self._problem(operation.name, "warning", message, fix)
        message = f"{self.target.name} has no such layer, and it cannot be simulated here"
        fix = self.target.fixes.get(self._type_of(operation), _USUAL_FIX)
        return self._problem(operation.name, "error", message, f"{fix} {CUSTOM_LAYER_ADVICE}.")

    def _lacking(self, operation: Operation, lack: str) -> Problem:
        name, target = operation.name, self.target
        if self._is_listed(operation):
            message = "the vendor's toolchain takes this layer; here it is simulated on the CPU"
            return self._problem(name, "note", message, _NO_FIX)
        if operation.kind in target.host_layers or target.cpu_fallback != "none":
            return self._problem(name, "note", f"{_ON_CPU}, because {lack}", _NO_FIX)
        fix = self._fix(self._type_of(operation), operation.kind)
        return self._problem(name, "error", lack, fix)

    def _unchecked(self) -> Iterator[Problem]:
        if names := [op.name for op in self.operations if _has_domain(op, UNSHAPED_DOMAIN)]:
            later = f"nor those of {counted(len(names) - 1, 'later layer')}, " if names[1:] else ""
            message = (
                f"its limits were not checked, {later}"
                "because the shapes of an unknown or custom layer are lacking"
            )
            fix = "Its plug-in gives them when the job runs. A custom_param can state them too."
            yield self._problem(names[0], "warning", message, fix)

    def _too_large(self) -> Iterator[Problem]:
        """No error, since the vendor's compiler may cut its tiles in other ways than ours."""
        for name, reason in self.untiled.items():
            message = f"it is simulated on the CPU, because {reason}"
            yield self._problem(name, "warning", message, _SMALLER_FIX)

    def _type_of(self, operation: Operation) -> str:
        layer = self.source.layers.get(operation.name)
        return layer.type if layer else operation.kind

    def _is_listed(self, operation: Operation) -> bool:
        types = self.types
        return types is not None and self._type_of(operation) in types.npu + types.cpu

    def _fix(self, *subjects: str) -> str:
        fixes = self.target.fixes
        return next((fixes[key] for key in (*subjects, "other") if key in fixes), _USUAL_FIX)


def _with_cure(problem: Problem, change: Change | None) -> Problem:
    if change is None:
        return problem
    fix = f"Export rewrites it as {change.words}, with the same result."
    if problem.fix != _NO_FIX:
        fix += f" To change your own file instead: {problem.fix}"
    message = problem.message.replace(_ON_CPU, f"as it stands {_ON_CPU}")
    return replace(problem, message=message, fix=fix)


def _has_domain(operation: Operation, domain: str) -> bool:
    return operation.nodes[0].domain == domain
