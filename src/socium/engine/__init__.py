"""The step, keyed draws, interventions and the panel."""
