"""Whatever is stored says which version of its layout it has. docs/backups.md lists them."""

from minesafety.refusal import Refusal


def check_format(found: int, newest: int, what: str) -> None:
    """A layout that this release does not know must never be read as if it were one that it does."""
    if found > newest:
        raise Refusal(
            f"{what} comes from a later release of minesafety: it has format {found}, and this release reads up to "
            f"{newest}. Update minesafety to open it."
        )
