"""The former name of `evochain.cli.answers`."""

from evochain.cli.answers import Report, deliver, records, rounded

__all__ = ["Report", "deliver", "records", "rounded"]
