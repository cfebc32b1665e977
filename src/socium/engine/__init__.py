"""The step, keyed draws, spaces, interventions and the panel."""
