"""Interactive questions on the command line."""

from ..core.errors import DecisionRequiredError
from ..core.merge.conflicts import KEEP_BOTH, Choice, Conflict
from ..reports.conflict_sides import join_side_texts
from .editor import edit_text


def _read_answer(prompt: str) -> str:
    try:
        return input(prompt).strip().lower()
    except EOFError:
        return "quit"


def ask_confirmation(question: str) -> bool:
    """Ask the yes-or-no `question`. The default is no."""
    return _read_answer(f"{question} [y/N] ") in ("y", "yes")


def ask_conflict_choice(conflict: Conflict) -> Choice:
    """Ask how to resolve `conflict` until the answer is valid. Raises `DecisionRequiredError` on "quit"."""
    side_numbers = [str(number) for number in range(1, len(conflict.sides) + 1)]
    while True:
        answer = _read_answer(f"Keep {', '.join(side_numbers)}, [b]oth, [e]dit, or [q]uit? ")
        if answer in side_numbers:
            return Choice(side=int(answer) - 1)
        if answer in ("b", "both"):
            return KEEP_BOTH
        if answer in ("q", "quit"):
            raise DecisionRequiredError("cancelled; nothing was written")
        if answer in ("e", "edit"):
            edited_text = edit_text(join_side_texts(conflict))
            if edited_text is not None:
                return Choice(text=edited_text)
