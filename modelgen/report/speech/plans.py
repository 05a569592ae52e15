"""Set phrases for the rules of plans: tables, appearances, hours, weekends and leave."""

from __future__ import annotations

from dataclasses import dataclass, field

from modelgen.data.schema.calendars import counts_weeks
from modelgen.english import counted, listed, plural
from modelgen.ir.build import minus
from modelgen.ir.model import Rule
from modelgen.ir.nodes import ZERO, Call, Const, Each, Expr, Generator, Index, Loop, Op, Ref
from modelgen.ir.schema import WEEKDAYS
from modelgen.learn.rules.matching import match
from modelgen.learn.rules.simplify import joined
from modelgen.report.speech.entries import Entries
from modelgen.report.speech.literal import Speaker
from modelgen.report.speech.occasions import days_of


def table(speaker: Speaker, rule: Rule) -> str | None:
    """ "Where subject is Science, room is Lab1 or Lab2." """
    entries = Entries.of(speaker, rule.condition, *rule.over.loops)
    if entries is None or not rule.over.loops or not all(map(entries.is_whole, rule.over.loops)):
        return None
    given, then = list(rule.over.where), rule.condition
    if isinstance(then, Op) and then.op == "implies":
        given, then = [*given, then.args[0]], then.args[1]
    conditions, claim = list(map(entries.test, given)), entries.test(then, denial="never")
    if not (claim and all(conditions)):
        return None
    where = f"where {' and '.join(conditions)}, " * bool(conditions)
    whose = f"for {listed(entries.fixed)}, " * bool(entries.fixed)
    return f"{whose}{where}{claim}" if whose or where else f"in each entry, {claim}"


@dataclass
class _Count:
    """What a count of entries is about. It crosses off the loops that it has words for."""

    entries: Entries
    outer: list[Loop]
    who: list[str] = field(default_factory=list)
    """The decided things that there is a count for each of."""
    each: list[str] = field(default_factory=list)
    what: str = ""
    across: list[str] = field(default_factory=list)
    only: list[str] = field(default_factory=list)
    window: Expr | None = None

    def take(self, index: Expr) -> bool:
        found = [loop for loop in self.outer if Index(loop.name) == index]
        self.outer = [loop for loop in self.outer if loop not in found]
        return bool(found)

    def read(self, body: Expr, inner: Generator) -> bool:
        entries = self.entries
        tests = [body] if entries.among(body) else joined(body, "and")
        done = all(map(self._loop, inner.loops)) and all(map(self._test, (*tests, *inner.where)))
        own = [loop for loop in self.outer if entries.is_whole(loop)]
        self.each[:0] = [entries.axis(Index(loop.name)) for loop in own]
        self.only += [f"as {place}" for place in entries.fixed]
        return done and own == self.outer

    def _loop(self, loop: Loop) -> bool:
        entries, noun = self.entries, self.entries.axis(Index(loop.name))
        self.across.append(noun)
        if entries.is_whole(loop):
            return True
        found, first = match("first + length", loop.stop), entries.loops.get(loop.start)
        if not (noun and found and first and found["first"] == loop.start):
            return False
        extent = entries.variable.shape[entries.cells[0].indices.index(Index(loop.name))]
        self.window = length = found["length"]
        self.only.append(f"in any {entries.speaker.operand(length)} consecutive {plural(noun)}")
        return first == Loop(first.name, ZERO, minus(extent, minus(length, 1))) and self.take(
            loop.start
        )

    def _test(self, test: Expr) -> bool:
        entries, speaker = self.entries, self.entries.speaker
        match test:
            case Op("eq", (facet, index)) if entries.is_each_value(facet, index):
                (self.who if speaker.varies(facet) else self.each).append(entries.noun(facet))
                return self.take(index)
        found = entries.among(test)
        if entries.is_at_work(test) and not self.what:
            self.what = "at work"
        elif found and found[1] and found[0] in entries.cells and not self.what:
            self.what = listed(found[2], "or")
        else:
            words = entries.test(test)
            self.only.append(days_of(speaker, test) or (words and f"where {words}"))
        return all(self.only)


def _counted(speaker: Speaker, rule: Rule, body: Expr, inner: Generator) -> _Count | None:
    """The count of `body` over `inner`. Outer tests that only skip given-only codes go unsaid."""
    if (entries := Entries.of(speaker, rule.expr, *rule.over.loops)) is None:
        return None
    count, skipped = _Count(entries, list(rule.over.loops)), entries.variable.type.given_only
    codes = [Const(entries.variable.labels.index(label)) for label in skipped]
    tests = [
        t
        for t in rule.over.where
        if not (isinstance(t, Op) and t.op == "ne" and t.args[1] in codes)
    ]
    kinds = [loop for loop in inner.loops if not entries.axis(Index(loop.name))]
    return (
        count
        if not kinds and count.read(body, Generator(inner.loops, (*inner.where, *tests)))
        else None
    )


def _times(speaker: Speaker, rule: Rule, entries: Entries) -> str:
    """How often, where the data may say."""
    bounds = {bound for bound in (rule.lb, rule.ub) if bound is not None}
    if all(map(speaker.is_fixed, bounds)):
        return speaker.times(rule)
    how = "" if rule.lb == rule.ub else "at most " if rule.lb is None else "at least "
    noun = entries.noun(bounds.pop())
    return f"{how}as often as {noun} says" * bool(noun and not bounds)


def appearances(speaker: Speaker, rule: Rule) -> str | None:
    """ "Each teacher appears at most 5 times per day", "Each day has at most 8 nurses at work." """
    match rule.expr:
        case Call("sum", (Each(body, inner),)) if count := _counted(speaker, rule, body, inner):
            only = "".join(f" {words}" for words in count.only)
        case _:
            return None
    if count.who:
        per = f" per {listed(count.each)}" * bool(count.each)
        often, what = _times(speaker, rule, count.entries), f" with {count.what}" * bool(count.what)
        return f"each {listed(count.who)} appears{what} {often}{per}{only}" if often else None
    if not (
        count.each and count.what and all(speaker.is_fixed(b) for b in (rule.lb, rule.ub) if b)
    ):
        return None
    whose, amount = listed(count.each), speaker.bounds(rule)
    unit = count.across[0] if len(count.across) == 1 else "entry"
    if count.what != "at work":
        return f"each {whose} has {amount} {count.what}{only}"
    if (
        count.window
        and len(count.only) == 1
        and (rule.lb, rule.ub) == (None, minus(count.window, 1))
    ):
        return (
            f"no {whose} is at work for {speaker.number(count.window)} consecutive {plural(unit)}"
        )
    return (
        f"each {whose} has {amount} {unit if amount.endswith(' 1') else plural(unit)} at work{only}"
    )


def kinds(speaker: Speaker, rule: Rule) -> str | None:
    """ "Each nurse is at work on at most 3 weekends", "Each class and subject has one teacher." """
    match rule.expr, rule.lb, rule.ub:
        case Call(
            "sum", (Each(Call("any", (Each(body, inner),)), Generator((kind,), ())),)
        ), None, Const(most):
            over = Generator((*rule.over.loops, kind), rule.over.where)
        case _:
            return None
    if (count := _counted(speaker, Rule(rule.expr, over), body, inner)) is None:
        return None
    tests = (t for t in (*joined(body, "and"), *inner.where) if isinstance(t, Op) and t.op == "eq")
    facet = next((t.args[0] for t in tests if t.args[1] == Index(kind.name)), Index(kind.name))
    noun, only = count.entries.noun(facet), count.only
    whose = listed([each for each in (*count.each, *count.who) if each != noun])
    data = speaker.parameters.get(facet.name) if isinstance(facet, Ref) else None
    if data and counts_weeks(data.source) and "at weekends" in only:
        noun, only = "weekend", [words for words in only if words != "at weekends"]
    amount = f"at most {counted(str(most), noun)}" + "".join(f" {words}" for words in only)
    if not (whose and noun):
        return None
    if count.what:
        return f"each {whose} {'is' if count.what == 'at work' else 'has'} {count.what} on {amount}"
    return f"each {whose} has {amount}"


def band(speaker: Speaker, rule: Rule) -> str | None:
    """ "Each nurse's total Hours is within 10 of Contract x days / 7." """
    match rule.expr, rule.over:
        case Call("sum", (Each(Ref(_, (Ref(),)) as amount, Generator((along,), ())),)), Generator(
            (loop,), ()
        ):
            entries = Entries.of(speaker, rule.expr, loop)
        case _:
            return None
    if not (entries and entries.is_whole(loop) and entries.is_whole(along)):
        return None
    sides, unit = {}, plural(entries.axis(Index(along.name)))
    for side, bound in (("at least", rule.lb), ("at most", rule.ub)):
        if bound is not None:
            target, room = _apart(bound)
            if not (words := _target(entries, target, along.stop, unit)):
                return None
            sides[side] = words, room
    said = f"each {entries.axis(Index(loop.name))}'s total {amount.name} is"
    (low, below), (high, above) = (sides.get(side, ("", 0)) for side in ("at least", "at most"))
    if low == high and above == -below > 0:
        return f"{said} within {speaker.value(amount, Const(above))} of {high}"
    parts = (
        f"{side} {words}"
        + f" {'+' if room > 0 else '-'} {speaker.value(amount, Const(abs(room)))}" * bool(room)
        for side, (words, room) in sides.items()
    )
    return f"{said} {' and '.join(parts)}"


def _apart(bound: Expr) -> tuple[Expr, int]:
    match bound:
        case Op("add" | "sub" as op, (rest, Const(room))):
            return rest, room if op == "add" else -room
    return bound, 0


def _target(entries: Entries, target: Expr, length: Expr, unit: str) -> str:
    """An amount in the data, perhaps by the week. Which way it is rounded goes unsaid."""
    match target:
        case Op("div", (amount, Const(divisor))) if divisor == len(WEEKDAYS):
            found = match("weekly * length", _apart(amount)[0])
            noun = entries.noun(found["weekly"]) if found and found["length"] == length else ""
            return noun and f"{noun} x {unit} / {divisor}"
    return entries.noun(target)


def whole_weekends(speaker: Speaker, rule: Rule) -> str | None:
    """ "No nurse is at work on only one of Sat and Sun." """
    match rule.over.where, rule.condition:
        case (
            Op("eq", (Ref(day, (Index() as index,)), Const(first))),
            Op("eq", (Ref(then), Const(second))),
        ), condition if day == then and second == first + 1 and speaker.labels.get(day) == WEEKDAYS:
            days = f"only one of {WEEKDAYS[first]} and {WEEKDAYS[second]}"
        case _:
            return None
    match condition:
        case Op("not", (Op("or", (Op("and", (state, _)), _)),)):
            days += ", unless absent on the other"
        case Op("eq", (Op() | Call() as state, _)):
            pass
        case _:
            return None
    body, inner = (state, Generator())
    match state:
        case Call("any", (Each(body, inner),)):
            pass
    loops = tuple(
        Loop(p.name, p.start, _plus_one(p.stop)) if Index(p.name) == index else p
        for p in rule.over.loops
    )
    if (count := _counted(speaker, Rule(state, Generator(loops)), body, inner)) is None:
        return None
    whose = listed(
        [*count.who, *(noun for noun in count.each if noun != count.entries.axis(index))]
    )
    does = (
        "appears"
        if not count.what
        else "is at work"
        if count.what == "at work"
        else f"has {count.what}"
    )
    return f"no {whose} {' '.join((does, *count.only))} on {days}"


def _plus_one(stop: Expr) -> Expr:
    return minus(stop, -1)


def spell(speaker: Speaker, rule: Rule) -> str | None:
    """ "No doctor appears from Leave from to Leave to." """
    dated = [
        t
        for t in rule.over.where
        if isinstance(t, Op) and any(_is_date(speaker, a) for a in t.args)
    ]
    rest = [t for t in rule.over.where if t not in dated and not _is_filled(speaker, t)]
    body = speaker.plain.opposite(rule.condition)
    if (
        not dated
        or rest
        or not (
            count := _counted(speaker, Rule(body, Generator(rule.over.loops)), body, Generator())
        )
    ):
        return None
    entries, words = count.entries, []
    for test in dated:
        early = _is_date(speaker, test.args[0])
        date, day = test.args[:: 1 if early else -1]
        if not (entries.axis(day) and entries.noun(date)) or (early, test.op) not in _DATES:
            return None
        words.append(_DATES[early, test.op].format(entries.noun(date)))
    owners = [
        entries.axis(i) for t in dated for a in t.args if isinstance(a, Ref) for i in a.indices
    ]
    whose = listed(count.who or list(dict.fromkeys(owners)))
    does = (
        "appears"
        if not count.what
        else "is at work"
        if count.what == "at work"
        else f"has {count.what}"
    )
    return f"no {whose} {' '.join((does, *count.only, *words))}"


_DATES = {
    (True, "le"): "from their {}",
    (False, "le"): "up to and including their {}",
    (False, "lt"): "before their {}",
    (False, "gt"): "after their {}",
    (False, "ge"): "from their {}",
    (False, "eq"): "on their {}",
}
"""By whether the date stands first in the test, and its operator."""


def _is_filled(speaker: Speaker, test: Expr) -> bool:
    source = speaker.source(test.args[0]) if isinstance(test, Op) else None
    return source is not None and source.kind == "filled"


def _is_date(speaker: Speaker, expr: Expr) -> bool:
    data = speaker.parameters.get(expr.name) if isinstance(expr, Ref) else None
    return data is not None and data.type.kind == "date"
