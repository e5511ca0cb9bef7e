"""The partitions of the engine and of checklist building."""

import dagster as dg

SOURCES = dg.DynamicPartitionsDefinition(name="sources")
