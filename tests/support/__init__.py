"""Fakes and made-up data that the tests share."""
