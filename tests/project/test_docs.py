"""The docs' examples run, in the order of each page, and print what the page shows."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from modelgen.cli.main import cli as commands
from modelgen.ir.modelfile import loads

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("samples/**/*.md"))]
BLOCK = re.compile(r"^```(console|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)
RUNNABLE = [page for page in PAGES if BLOCK.search(page.read_text())]


def name(page):
    return str(page.relative_to(ROOT))


def steps(block):
    """Each command of a console block, with the lines shown under it."""
    for step in re.split(r"^\$ ", block.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        command, *shown = step.splitlines()
        yield command, [line.strip() for line in shown if line.strip()]


@pytest.mark.parametrize("page", RUNNABLE, ids=name)
def test_the_examples_run(page, cli, shell):
    shutil.copytree(ROOT / "samples", "samples")
    variables = {"__name__": "__docs__"}
    for language, block in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(compile(block, name(page), "exec"), variables)
            continue
        for command, shown in steps(block):
            program, *arguments = shlex.split(command, comments=True)
            if program == "minizinc" and not shutil.which(program):
                pytest.skip("needs MiniZinc")
            plain = program == "modelgen" and not set("|<>*&") & set(command)
            ran = cli(*arguments) if plain else shell(command)
            # A page shows an example that is meant to fail, or says "# exits with 1".
            expected = int("exits with 1" in command or any("invalid" in line for line in shown))
            assert ran.status == expected, f"{command}\n{ran.out}{ran.err}"
            for line in shown:
                # Rules are numbered in the order found, which is no promise.
                line = re.sub(r"^[rs]\d+ ", "", line)
                pattern = ".*".join(map(re.escape, " ".join(line.split()).split("...")))
                if not re.search(pattern, " ".join(ran.out.split())):
                    pytest.fail(f"{command}\ndoes not print: {line}\n{ran.out}", pytrace=False)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_command_and_option_is_documented():
    manual = (ROOT / "docs/command-line.md").read_text()
    for command in commands.commands.values():
        assert f"`{command.name}" in manual
        for parameter in command.params:
            spellings = [*parameter.opts, *parameter.secondary_opts]
            assert spellings[0][0] != "-" or any(f"`{s}" in manual for s in spellings), spellings


def test_the_documented_model_file_loads():
    example = re.search(r"```json\n(.*?)```", (ROOT / "docs/model-json.md").read_text(), re.DOTALL)
    assert len(loads(example[1]).enforced) == 2
