about: >-
  The public-goods game, as a custom model. For ten rounds, fixed groups of four put up to 20 points
  each into a pot that is multiplied and shared. The rule is assumed. The branch fines those who
  give less than the others.
study:
  question: Does a fine stop contributions from decaying?
  population: {size: 200}
  scenario:
    kind: custom
    about: A step is a round. Under the rule, most match a part of what the others last gave.
    parameters: {multiple: 1.6, free_riders: 0.25, matching: 0.95, fine: 0, deterrence: 2}
    meanings:
      multiple: what the pot is multiplied by
      free_riders: the share who give nothing unless they are fined
      matching: the part of the others' last mean that the rest give
      fine: points lost for each point given below the others' mean
      deterrence: how much of a shortfall is made up for each point of fine
    agents:
      rides: chance(free_riders)
      gave: {start: "integer(8, 16)", type: whole}
      earned: 0
    groups:
      team: {size: 4}
    formulas:
      theirs: otherwise(mean(gave, among=team, others=true), 0)
      wanted: (0 if rides else matching * theirs) if step > 0 else gave * (not rides)
    observes: [theirs]
    situation:
      - You play several rounds with three strangers. Each round, each gets 20 points and can put any
        into a pot. The pot is multiplied by {multiple} and shared equally.
      - {when: step > 0, say: "Last round you put in {gave}, and the others {theirs:.0f} on average."}
      - when: fine > 0
        say: You lose {fine} points for each point that you put in below the others' average.
    actions:
      give:
        question: How many points do you put into the pot?
        type: whole
        min: 0
        max: 20
        rule: wanted + min(1, deterrence * fine) * max(0, theirs - wanted)
    updates:
      - set: {gave: "otherwise(give, 0)"}
      - set:
          earned: >-
            earned + 20 - gave + multiple * mean(gave, among=team) - fine * max(0, theirs - gave)
    measures:
      given: {of: gave, label: Mean contribution (of 20)}
      earned: {of: earned, label: Mean points so far}
    reward: earned - before(earned)
  run: {steps: 10, replicates: 10}
branch:
  at: 3
  reason: Under the rule, the effect follows from the assumed deterrence.
  set: {fine: 0.5}
