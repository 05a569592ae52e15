"""Fill a Jinja2 template, preferring the user's own copy."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import jinja2

from modelgen.errors import InputError


@cache
def _environment(overrides: Path | None, package: str) -> jinja2.Environment:
    own = [jinja2.FileSystemLoader(overrides)] if overrides else []
    return jinja2.Environment(
        loader=jinja2.ChoiceLoader([*own, jinja2.PackageLoader(package, "")]),
        undefined=jinja2.StrictUndefined,
        autoescape=jinja2.select_autoescape(["html.j2", "xml.j2"]),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def render(
    template: str, overrides: Path | None, package: str = "modelgen.templates", /, **context: object
) -> str:
    """The text of `template`, such as "minizinc/model.mzn.j2", from `overrides` or `package`."""
    try:
        return _environment(overrides, package).get_template(template).render(context)
    except jinja2.TemplateError as error:
        line = f", line {error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
        raise InputError(f"template {template}{line}: {error}") from None
