import tomllib

import pytest
from modelgen.backends.wcsp import backend as wcsp
from packaging.requirements import Requirement

from modelgen import Model, SolverError, doctor

DARWIN = "Darwin Kernel Version {}: Mon Jul 29 21:14:30 PDT 2024; root:xnu/RELEASE_ARM64"


@pytest.mark.parametrize(
    ("system", "machine", "version", "has_wheel"),
    [
        ("linux", "x86_64", "#1 SMP", True),
        ("linux", "aarch64", "#1 SMP", True),
        ("linux", "ppc64le", "#1 SMP", False),
        ("win32", "AMD64", "10.0.26100", False),
        ("darwin", "x86_64", DARWIN.format("22.6.0"), False),
        ("darwin", "arm64", DARWIN.format("23.6.0"), False),
        ("darwin", "arm64", DARWIN.format("24.0.0"), True),
        ("darwin", "arm64", DARWIN.format("25.1.0"), True),
    ],
)
def test_toulbar2_is_required_only_where_it_has_a_wheel(root, system, machine, version, has_wheel):
    listed = tomllib.loads((root / "pyproject.toml").read_text())["project"]["dependencies"]
    place = {"sys_platform": system, "platform_machine": machine, "platform_version": version}
    markers = [each.marker for each in map(Requirement, listed) if each.name == "pytoulbar2"]
    assert any(marker.evaluate(place) for marker in markers) == has_wheel


def test_without_toulbar2_others_stand_in_or_one_line_says_so(root, monkeypatch, tmp_path):
    find = wcsp.util.find_spec
    monkeypatch.setattr(
        wcsp.util, "find_spec", lambda n, *a: None if "toulbar" in n else find(n, *a)
    )
    model = Model.load(root / "samples/bikes/catalogue.cfn")
    counted = model.count()
    assert (counted.count, counted.backend) == (1080, "cpmpy")
    assert model.solve().ok and model.export("wcsp,cfn", tmp_path).files
    assert "macOS 15" in str(doctor()) and "macOS 15" in str(model.validate(backends="cfn"))
    with pytest.raises(SolverError, match="pip install pytoulbar2"):
        model.solve(backend="cfn")
