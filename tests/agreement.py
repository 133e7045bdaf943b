"""Holding one engine's record against another's."""

import pytest

import auditlang

SPEC = 'audit "A test"\ndata rows = "rows.csv"\n'


def figures(spec, data=None, engine=None):
    return {figure["id"]: figure for figure in auditlang.run(spec, data, engine).record["figures"]}


def refusal(spec, data=None, engine=None):
    with pytest.raises(auditlang.AuditError) as raised:
        auditlang.run(spec, data, engine)
    return str(raised.value)


def differences(found, wanted, place=""):
    """Numbers must agree to 8 digits, and everything else exactly."""
    if isinstance(wanted, dict) and isinstance(found, dict):
        keys = found.keys() | wanted.keys()
        return [own for key in sorted(keys) for own in differences(found.get(key), wanted.get(key), f"{place}.{key}")]
    if isinstance(wanted, list) and isinstance(found, list):
        return differences(dict(enumerate(found)), dict(enumerate(wanted)), place)
    if isinstance(wanted, float) and isinstance(found, float):
        wanted = pytest.approx(wanted, rel=1e-8, abs=1e-12)
    return [] if found == wanted else [f"{place}: {found!r:.200}, not {wanted!r:.200}"]
