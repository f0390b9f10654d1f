"""Between a page's form and `Refusal`, either way."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.forms import BaseForm

from minesafety.refusal import Refusal


@contextmanager
def refusals_on(form: BaseForm) -> Iterator[None]:
    """Show a refusal on the form, which keeps what was typed."""
    try:
        yield
    except Refusal as refusal:
        form.add_error(None, str(refusal))


def check_valid(form: BaseForm) -> None:
    """For a form that is not shown again: refuse with each field's first error."""
    if not form.is_valid():
        raise Refusal(" ".join(f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()))
