about: >-
  200 foragers with unequal needs and sight gather sugar; some starve, and wealth grows unequal.
  The branch gives the poorest a grant.
study:
  question: Does an early grant to the poorest keep them alive?
  population: {size: 200}
  scenario: {kind: sugarscape}
  plan: {measures: [survivors, gini, wealth]}
  run: {steps: 100, replicates: 10}
branch:
  at: 2
  reason: Whoever has under 10 units of sugar gets 30 more.
  do: grant
  args: {sugar: 30}
  to: {wealth: {below: 10}}
