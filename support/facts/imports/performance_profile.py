"""What OpenShift's node tuning operator makes of a PerformanceProfile, as rows of facts."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictBool
from pydantic.alias_generators import to_camel

from support.cpu.cpulist import format_list, named, parse_list
from support.errors import BadInput
from support.facts.cpu_settings import CPU_SETTINGS
from support.facts.fact import Fact
from support.facts.files import FILES, SYSCTLS
from support.facts.host_settings import HOST_SETTINGS
from support.facts.huge_pages import HUGE_PAGES
from support.facts.imports.draft import Draft
from support.facts.kubelet_settings import KUBELET_SETTINGS
from support.facts.labels import LABELS
from support.facts.processes import SERVICES
from support.facts.values import stated
from support.node.tuning import CPU
from support.userfile import Document, GoDocument, KeyPath, Section, content_of, documents_in, fields_of, suggestion

KIND = "PerformanceProfile"
_KUBELET_ANNOTATION, _DRA_ANNOTATION = "kubeletconfig.experimental", "performance.openshift.io/dra-resource-management"
_REAL_TIME_SYSCTLS = {
    "kernel.sched_rt_runtime_us": "-1",
    "kernel.hung_task_timeout_secs": "600",
    "kernel.nmi_watchdog": "0",
    "vm.stat_interval": "10",
}
_WHY_LEFT_OUT = {
    "machineConfigLabel": "it is about the cluster's objects, and not about a node",
    "machineConfigPoolSelector": "it is about the cluster's objects, and not about a node",
    "net": "the queues depend on each card. State them under `these network interfaces`",
    "kernelPageSize": "no table has it",
}
CpuList = Annotated[str, BeforeValidator(lambda value: format_list(parse_list(str(value))))]
PageSize = Annotated[str, Field(pattern=r"^[1-9]\d*[kKMG]$")]


class _Part(Section):
    """An unknown field may be a newer operator's, so it is left out and named."""

    model_config = ConfigDict(extra="allow", alias_generator=to_camel)


class _Cpu(_Part):
    reserved: CpuList
    isolated: CpuList
    balance_isolated: StrictBool = True
    offlined: CpuList = ""
    shared: CpuList = ""
    ovs_dpdk: CpuList = ""


class _Page(_Part):
    size: PageSize
    count: int = Field(0, ge=0, strict=True)
    node: int | None = Field(None, ge=0, strict=True)


class _HugePages(_Part):
    default_hugepages_size: PageSize | None = None
    pages: list[_Page] = Field(default_factory=list)


class _Kernel(_Part):
    enabled: StrictBool = False


class _Numa(_Part):
    topology_policy: Literal["none", "best-effort", "restricted", "single-numa-node"] = "best-effort"


class _Hints(_Part):
    real_time: StrictBool = True
    high_power_consumption: StrictBool = False
    per_pod_power_management: StrictBool = False
    mixed_cpus: StrictBool = False


class _Frequencies(_Part):
    isolated_cpu_freq: int = Field(gt=0, strict=True)
    reserved_cpu_freq: int = Field(gt=0, strict=True)


class _Spec(_Part):
    cpu: _Cpu
    hugepages: _HugePages = _HugePages.model_validate({})
    node_selector: dict[str, str | None] = Field(default_factory=dict)
    real_time_kernel: _Kernel = _Kernel.model_validate({})
    additional_kernel_args: list[str] = Field(default_factory=list)
    numa: _Numa = _Numa.model_validate({})
    globally_disable_irq_load_balancing: StrictBool = False
    workload_hints: _Hints = _Hints.model_validate({})
    hardware_tuning: _Frequencies | None = None


class _Metadata(_Part):
    name: str
    annotations: dict[str, Any] = Field(default_factory=dict)


class _Profile(_Part):
    metadata: _Metadata
    spec: _Spec


def _objects(document: Document, body: Any, keys: KeyPath = ()) -> Iterator[tuple[Document, dict[str, Any], KeyPath]]:
    if not isinstance(body, dict) or not isinstance(body.get("kind"), str):
        raise BadInput(f"{document.where(keys)}: expected a {KIND} with its `kind`, or a tuned profile with [sections]")
    if body["kind"].endswith("List") and isinstance(body.get("items"), list):
        for number, item in enumerate(body["items"]):
            yield from _objects(document, item, (*keys, "items", number))
    else:
        yield document, body, keys


def from_performance_profile(path: Path) -> Draft:
    documents = (GoDocument(path, root) for root in documents_in(path, content_of(path)))
    objects = [each for document in documents for each in _objects(document, document.data)]
    if not (profiles := [each for each in objects if each[1]["kind"] == KIND]):
        hint = ". Of a Tuned, save a profile's `data` as tuned.conf" * any(it[1]["kind"] == "Tuned" for it in objects)
        raise BadInput(f"{path}:1: the file has no {KIND}{hint}")
    if profiles[1:]:
        raise BadInput(f"{profiles[1][0].where(profiles[1][2])}: a second {KIND}. Give each pool its own file")
    document, body, keys = profiles[0]
    translation = _Translation(document, keys, document.validated(_Profile, body, keys))
    for _, other, _ in (each for each in objects if each[1] is not body):
        translation.draft.leave_out(f"the {other['kind']}", f"it is no {KIND}")
    return translation.whole()


class _Translation:
    def __init__(self, document: Document, keys: KeyPath, profile: _Profile) -> None:
        self.draft = Draft(f"Nodes with the {KIND} {profile.metadata.name}", str(document.path))
        self._document, self._keys = document, keys
        self._spec, self._annotations = profile.spec, profile.metadata.annotations
        self._cpu, self._hints = profile.spec.cpu, profile.spec.workload_hints
        self._isolated = _joined(self._cpu.isolated, self._cpu.ovs_dpdk)

    def whole(self) -> Draft:
        self._check()
        for part in (self._kubelet, self._arguments, self._huge_pages, self._kernel, self._cpus):
            part()
        for label, value in self._spec.node_selector.items():
            self._add(("nodeSelector", label), LABELS, label, stated(value or ""))
        self._unknown(self._spec, "spec")
        self.draft.leave_out(
            "the operator's further kernel arguments and sysctls",
            "they depend on its release and on the processor. `nodespec profile NODE` has those of a tuned node",
        )
        return self.draft

    def _where(self, *keys: str | int) -> str:
        return self._document.where((*self._keys, "spec", *keys))

    def _add(self, keys: KeyPath, fact: Fact, *cells: str) -> None:
        self.draft.add(self._where(*keys), fact, *cells)

    def _check(self) -> None:
        for name in ("reserved", "isolated"):
            if not getattr(self._cpu, name):
                raise BadInput(f"{self._where('cpu', name)}: cpu.{name} has no CPU")
        if both := parse_list(self._cpu.reserved) & parse_list(self._cpu.isolated):
            raise BadInput(f"{self._where('cpu', 'isolated')}: {named(both)} cannot be both reserved and isolated")
        if self._hints.high_power_consumption and self._hints.per_pod_power_management:
            where = self._where("workloadHints", "perPodPowerManagement")
            raise BadInput(f"{where}: perPodPowerManagement and highPowerConsumption exclude each other")

    def _kubelet(self) -> None:
        if str(self._annotations.get(_DRA_ANNOTATION)).lower() == "true":
            self.draft.leave_out("the kubelet's settings", f"{_DRA_ANNOTATION} turns its managers off")
            return
        policy, shared = self._spec.numa.topology_policy, self._cpu.shared if self._hints.mixed_cpus else ""
        settings = {
            "cpuManagerPolicy": "static",
            "reservedSystemCPUs": _joined(self._cpu.reserved, self._cpu.ovs_dpdk, shared),
            "topologyManagerPolicy": policy,
        }
        if policy in ("restricted", "single-numa-node"):
            settings["memoryManagerPolicy"] = "Static"
        if _KUBELET_ANNOTATION in self._annotations:
            self.draft.leave_out(f"the annotation {_KUBELET_ANNOTATION}", "add its values to `these kubelet settings`")
        if policy == "single-numa-node" and "full-pcpus-only" not in str(self._annotations.get(_KUBELET_ANNOTATION)):
            settings["cpuManagerPolicyOptions.full-pcpus-only"] = "true"
        if self._cpu.shared and not shared:
            self.draft.leave_out("spec.cpu.shared", "it has no effect without workloadHints.mixedCpus")
        for setting, value in settings.items():
            self._add((), KUBELET_SETTINGS, setting, value)

    def _arguments(self) -> None:
        flags = "managed_irq" if self._cpu.balance_isolated else "domain,managed_irq"
        words = [f"isolcpus={flags},{self._isolated}", "nohz=on", f"rcu_nocbs={self._isolated}"]
        words += [f"nohz_full={self._isolated}", "nosoftlockup", "skew_tick=1"] if self._hints.real_time else []
        words += [f"default_hugepagesz={size}"] if (size := self._spec.hugepages.default_hugepages_size) else []
        self.draft.add_arguments(self._where("cpu"), " ".join(words))
        for number, text in enumerate(self._spec.additional_kernel_args):
            if "${" in text:
                self.draft.leave_out(f"spec.additionalKernelArgs[{number}]", "tuned expands it on the node")
            else:
                self.draft.add_arguments(self._where("additionalKernelArgs", number), text)

    def _huge_pages(self) -> None:
        pages = self._spec.hugepages.pages
        for number, page in enumerate(pages):
            if page.node is None and any(each.size == page.size and each.node is not None for each in pages):
                self.draft.leave_out(f"spec.hugepages.pages[{number}]", "a NUMA node's own count changes the total")
            else:
                where = "all" if page.node is None else str(page.node)
                self._add(("hugepages", "pages", number), HUGE_PAGES, f"{page.size.upper()}i", str(page.count), where)

    def _kernel(self) -> None:
        self._add((), HOST_SETTINGS, "real-time kernel", "yes" if self._spec.real_time_kernel.enabled else "no")
        # A real-time kernel is built without them.
        self._add((), HOST_SETTINGS, "transparent huge pages", "one of never, (not set)")
        self._add((), SERVICES, "stalld", "running" if self._hints.real_time else "stopped")
        for name, value in _REAL_TIME_SYSCTLS.items() if self._hints.real_time else ():
            self._add((), SYSCTLS, name, value)

    def _cpus(self) -> None:
        if self._hints.per_pod_power_management:
            self.draft.leave_out("the governor and the idle states", "with perPodPowerManagement each pod sets its own")
        else:  # Where the firmware manages the frequency, the kernel has no governor.
            self._add((), CPU_SETTINGS, "governor", "one of performance, (not set)", "all")
        if self._hints.high_power_consumption:
            self.draft.leave_out("spec.workloadHints.highPowerConsumption", "its arguments depend on the processor")
        if self._spec.globally_disable_irq_load_balancing:
            for setting in ("irqbalance", "new interrupts"):
                self._add((), CPU_SETTINGS, setting, "off", self._isolated)
        self._add((), CPU_SETTINGS, "work queues", "off", self._isolated)
        if tuning := self._spec.hardware_tuning:
            self._add((), CPU_SETTINGS, "maximum frequency", str(tuning.isolated_cpu_freq), self._isolated)
            self._add((), CPU_SETTINGS, "maximum frequency", str(tuning.reserved_cpu_freq), self._cpu.reserved)
        for cpu in sorted(parse_list(self._cpu.offlined)):
            self._add(("cpu", "offlined"), FILES, f"{CPU}/cpu{cpu}/online", "0")

    def _unknown(self, part: BaseModel, path: str) -> None:
        for name in part.model_extra or {}:
            why = _WHY_LEFT_OUT.get(name, f"it is an unknown field{suggestion(name, fields_of(type(part)))}")
            self.draft.leave_out(f"{path}.{name}", why)
        for name in type(part).model_fields:
            value = getattr(part, name)
            for each in (it for it in (value if isinstance(value, list) else [value]) if isinstance(it, BaseModel)):
                self._unknown(each, f"{path}.{to_camel(name)}")


def _joined(*lists: str) -> str:
    return format_list(parse_list(",".join(filter(None, lists))))
