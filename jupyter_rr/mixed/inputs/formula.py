"""The parser of lme4-style formulas. formulaic tokenises and expands them; nothing is executed."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

from formulaic import Formula as FormulaicFormula
from formulaic.errors import FormulaicError
from formulaic.parser.algos import tokenize

from jupyter_rr.errors import InputError

MAX_LENGTH = 5_000
MAX_TERMS = 500


@dataclass(frozen=True)
class Variable:
    """A column name or, if `is_expression`, an expression such as ``log(x)``."""

    text: str
    is_expression: bool = False


Term = tuple[Variable, ...]
"""A product of variables. The intercept is the empty product."""

_Token = Variable | str


@dataclass(frozen=True)
class RandomTermSpec:
    """The correlated `effects` of one grouping factor, or of an interaction of several."""

    effects: tuple[Term, ...]
    group: Term

    @property
    def group_name(self) -> str:
        """The name of the grouping in the result's tables."""
        return format_term(self.group)


@dataclass(frozen=True)
class Formula:
    """A parsed formula."""

    response: Variable
    fixed_terms: tuple[Term, ...]
    random_terms: tuple[RandomTermSpec, ...]
    offsets: tuple[Variable, ...]

    @property
    def fixed_predictors(self) -> list[Variable]:
        """The distinct variables in the fixed terms."""
        return _list_variables(self.fixed_terms)

    @property
    def predictors(self) -> list[Variable]:
        """The distinct variables in the fixed terms and in the random effects."""
        random_effects = [effect for term in self.random_terms for effect in term.effects]
        return _list_variables([*self.fixed_terms, *random_effects])

    @property
    def grouping_factors(self) -> list[Variable]:
        """The distinct variables that group the rows."""
        return _list_variables(term.group for term in self.random_terms)


class _FormulaError(Exception):
    """A formula is invalid. The message is a clause that gives the reason."""


def format_formula(
    response: str, fixed_terms: list[str], slopes: dict[str, list[str]], *, correlated: bool = True
) -> str:
    """Return the formula in which each key of `slopes` has a random intercept and those slopes."""
    terms = list(fixed_terms) or ["1"]
    for factor, factor_slopes in slopes.items():
        separator = "||" if factor_slopes and not correlated else "|"
        terms.append(f"({' + '.join(['1', *factor_slopes])}{separator}{factor})")
    return f"{response} ~ {' + '.join(terms)}"


def quote_name(name: Hashable) -> str:
    """Quote a column name for use in a formula."""
    return f"`{name}`"


def format_term(term: Term) -> str:
    """Format a term as in a formula."""
    return ":".join(variable.text for variable in term)


def parse_formula(formula: str) -> Formula:
    """Parse `formula`, or raise `InputError` with the reason why it is invalid."""
    if not isinstance(formula, str):
        message = f"The first argument, formula, must be a string, not {type(formula).__name__}."
    elif len(formula) > MAX_LENGTH:
        message = f"The formula has {len(formula):,} characters; the limit is {MAX_LENGTH:,}."
    else:
        try:
            return _parse_text(formula)
        except (_FormulaError, FormulaicError, SyntaxError, RecursionError) as error:
            reason = str(error) if isinstance(error, _FormulaError) else "its syntax is invalid"
            message = (
                f"Cannot read the formula {formula!r}: {reason}. Write it as in "
                "'y ~ x + (1 + x|group)', with `backticks` around unusual column names."
            )
    raise InputError(message, code="invalid_formula", argument="formula")


@lru_cache(maxsize=128)
def _parse_text(formula: str) -> Formula:
    """Split `formula` into its response, fixed terms, random terms and offsets."""
    tokens = _tokenize_formula(formula)
    if tokens.count("~") != 1 or tokens[1:2] != ["~"] or not isinstance(tokens[0], Variable):
        raise _FormulaError("it needs one response, then one ~")
    fixed_tokens: list[_Token] = ["1"]
    random_terms: list[RandomTermSpec] = []
    for sign, summand in _split_summands(tokens[2:]):
        if "|" not in summand:
            fixed_tokens += [sign, *summand]
        elif sign == "+" and summand[0] == "(" and summand[-1] == ")":
            random_terms += _parse_random_terms(summand[1:-1])
        else:
            raise _FormulaError("a random term must be in brackets of its own, after a +")
    fixed_terms, offsets = [], []
    for term in _expand_terms(fixed_tokens):
        if not any(map(_is_offset, term)):
            fixed_terms.append(term)
        elif len(term) == 1:
            offsets.append(term[0])
        else:
            raise _FormulaError("an offset cannot be part of an interaction")
    parsed = Formula(tokens[0], tuple(fixed_terms), tuple(random_terms), tuple(offsets))
    if parsed.response in (*parsed.predictors, *parsed.grouping_factors):
        raise _FormulaError(f"the response {parsed.response.text!r} is on both sides")
    return parsed


def _tokenize_formula(formula: str) -> list[_Token]:
    """Split `formula` into variables, single-character operators and other literal tokens."""
    tokens: list[_Token] = []
    for token in tokenize(formula):
        kind = token.kind.value if token.kind else ""
        if kind in ("name", "python"):
            tokens.append(Variable(token.token, is_expression=kind == "python"))
        elif kind == "operator":
            tokens.extend(token.token.replace(" ", ""))
        else:
            tokens.append(token.token)
    return tokens


def _split_summands(tokens: list[_Token]) -> list[tuple[str, list[_Token]]]:
    """Split `tokens` at each + and - outside brackets, into pairs of a sign and a summand."""
    summand: list[_Token] = []
    summands = [("+", summand)]
    depth = 0
    for token in tokens:
        if token == "(":
            depth += 1
        elif token == ")":
            depth -= 1
        if depth < 0:
            break
        if depth == 0 and isinstance(token, str) and token in "+-":
            summand = []
            summands.append((token, summand))
        else:
            summand.append(token)
    if depth:
        raise _FormulaError("its brackets do not match")
    if tokens and tokens[0] in ("+", "-"):
        del summands[0]  # A leading sign has no summand before it.
    if not all(summand for _, summand in summands):
        raise _FormulaError("a term is missing next to a +, a - or the ~")
    return summands


def _parse_random_terms(tokens: list[_Token]) -> list[RandomTermSpec]:
    """Parse ``effects|group``. Nested groups and ``||`` give several terms."""
    bar_index = tokens.index("|")
    effect_tokens, group_tokens = tokens[:bar_index], tokens[bar_index + 1 :]
    if is_uncorrelated := group_tokens[:1] == ["|"]:
        del group_tokens[0]
    is_valid_group = all(
        isinstance(token, Variable) or token in ("/", ":", "(", ")") for token in group_tokens
    )
    if not (effect_tokens and group_tokens and is_valid_group):
        raise _FormulaError("a random term is (effects|factor), (effects|a/b) or (effects|a:b)")
    if not (effects := _expand_terms(effect_tokens)):
        raise _FormulaError("a random term has no effects")
    effect_sets = [(effect,) for effect in effects] if is_uncorrelated else [effects]
    groups = [group for group in _expand_terms(group_tokens) if group]
    return [RandomTermSpec(effect_set, group) for group in groups for effect_set in effect_sets]


def _expand_terms(tokens: list[_Token]) -> tuple[Term, ...]:
    """Expand the operators in `tokens`. formulaic gets placeholders, so any column name is safe."""
    _check_operators(tokens)
    variables = list(dict.fromkeys(token for token in tokens if isinstance(token, Variable)))
    text = " ".join(
        f"v{variables.index(token)}" if isinstance(token, Variable) else token for token in tokens
    )
    expansion: Any = FormulaicFormula(text)
    terms = []
    for term in expansion:
        placeholders = [factor.expr for factor in term.factors if factor.expr != "1"]
        indices = sorted(int(placeholder.removeprefix("v")) for placeholder in placeholders)
        terms.append(tuple(variables[index] for index in indices))
    return tuple(terms)


def _check_operators(tokens: list[_Token]) -> None:
    """Reject unsupported operators, and expansions that would exceed `MAX_TERMS` by far."""
    for previous, token in pairwise(["+", *tokens]):
        if previous == "^":
            if token not in ("2", "3", "4"):
                raise _FormulaError("^ takes 2, 3 or 4; a power of a column is I(x^2)")
        elif isinstance(token, str) and token not in set("+-*/:^()01"):
            raise _FormulaError(f"{token!r} is not valid at its position")
    for sign, summand in _split_summands(tokens):
        if sign == "+" and len(summand) == 3 and summand[1] == "^":
            raise _FormulaError("a power of a column is written I(x^2)")
        exponents = [int(str(token)) for previous, token in pairwise(summand) if previous == "^"]
        max_product_count = (len(summand) // 2) ** max(exponents, default=1)
        if 2 ** summand.count("*") > MAX_TERMS or max_product_count > 40 * MAX_TERMS:
            raise _FormulaError(f"it has too many interactions; the limit is {MAX_TERMS} terms")


def _is_offset(variable: Variable) -> bool:
    return variable.is_expression and variable.text.startswith("offset(")


def _list_variables(terms: Iterable[Term]) -> list[Variable]:
    """List the distinct variables of `terms`, in order of appearance."""
    return list(dict.fromkeys(variable for term in terms for variable in term))
