about: >-
  A made-up rumour on a social platform, over a week of half-days. A model decides for the 300 users
  with the most followers, and a crowd of 700 follows rules, whose parameters are assumed. The branch
  broadcasts a correction. It takes about 20,000 calls; media:small and media:rule are quick.
study:
  question: Does a correction stop a rumour about a congestion charge, and move opinion on it?
  population: {pool: ces2016, size: 1000}
  scenario:
    kind: media
    topic: a charge for driving into the city centre
    core: {count: 300}
    feed_size: 3
    words: 20
    claims:
      - {id: rumour, text: Ambulances will have to pay the new driving charge too., seeds: 3}
  behavior: {kind: llm, model: embedded, persona: [age_group, party], history: 1, orders: 1}
  data: {start: 2024-03-04, step: half-day}
  plan: {measures: [rumour_belief, rumour_shared, attitude]}
  run: {steps: 14}
branch:
  at: 4
  reason: The core reads the correction. For the crowd, its strength is assumed.
  broadcast: The city council says that ambulances will never pay the driving charge.
  do: correct
  args: {claim: rumour, strength: 0.5}
variants:
  small: {scenario.core.count: 6, population.size: 706}
  rule: {behavior: {kind: rule}, run.replicates: 20}
