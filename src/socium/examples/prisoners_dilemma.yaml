about: >-
  The repeated prisoner's dilemma, as a custom model. Fixed pairs play ten rounds. The rule, which is
  assumed, is tit for tat with slips. The branch makes slips more common.
study:
  question: How much cooperation do misunderstandings cost?
  population: {size: 200}
  scenario:
    kind: custom
    about: A step is a round. Under the rule, each repeats the other's last move, but for slips.
    parameters: {both: 3, temptation: 5, sucker: 0, neither: 1, slips: 0.02}
    meanings:
      both: points for each if both cooperate
      temptation: points for defecting on one who cooperates
      sucker: points for cooperating with one who defects
      neither: points for each if both defect
      slips: the chance that a move comes out the other way
    agents:
      cooperated: true
      earned: 0
    groups:
      pair: {size: 2}
    formulas:
      other: any(cooperated, among=pair, others=true)
    observes: [cooperated, other]
    situation:
      - You play several rounds with one stranger. If both cooperate, each gets {both} points, and if
        neither does, {neither}. If only one does, that one gets {sucker} and the other {temptation}.
      - {when: step > 0, say: "Last round, did you cooperate: {cooperated}. Did the other: {other}."}
    actions:
      cooperate: {question: "Do you cooperate in this round?", rule: other}
    updates:
      - set: {cooperated: cooperate != chance(slips)}
      - set:
          earned: >-
            earned + ((both if other else sucker) if cooperated else temptation if other else neither)
    measures:
      cooperating: {of: cooperated, label: Share who cooperate}
      earned: {of: earned, label: Mean points so far}
    reward: earned - before(earned)
  run: {steps: 10, replicates: 10}
branch:
  at: 2
  reason: One move in ten now comes out the other way.
  set: {slips: 0.1}
