"""Secrets that must be read back. Their key comes from the data folder, so a copy of the database holds none."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from minesafety.refusal import Refusal


def encrypt(secret: str) -> str:
    return _cipher().encrypt(secret.encode()).decode()


def decrypt(stored: str, what: str) -> str:
    try:
        return _cipher().decrypt(stored.encode()).decode()
    except InvalidToken:
        raise Refusal(f"{what} cannot be read with the data folder's secret-key. Enter it again.") from None


def _cipher() -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("stored secrets", "", algorithm="sha256").digest()))
