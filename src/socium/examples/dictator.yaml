about: >-
  The dictator game, as a custom model. In each of five rounds, people are paired anew and one
  divides $10. The rule is assumed. The branch makes gifts public.
study:
  question: Do people give more when their gift is seen?
  population: {size: 200}
  scenario:
    kind: custom
    about: A step is a round. One of each pair, at random, decides what the other gets.
    parameters: {selfish: 0.35, public: false, shame: 0.2}
    meanings:
      selfish: the share who would give nothing unseen
      public: whether everyone learns what was given
      shame: how much more of the sum is given when it is seen
    agents:
      generosity: "0 if chance(selfish) else uniform(0.2, 0.6)"
      earned: 0
    groups:
      pair: {size: 2, renewed: true}
    observes:
      divides: pick(1, among=pair) and count(among=pair) == 2
    situation:
      - You are paired with a stranger, and given $10. The stranger is given nothing, and has no say.
      - {when: public, say: "Everyone will learn your name, and what you gave."}
      - {when: not public, say: Nobody will learn who you are.}
    acting: divides
    actions:
      gift:
        question: How many dollars do you give to the stranger?
        type: whole
        min: 0
        max: 10
        rule: 10 * (generosity + shame * public)
    updates:
      - set:
          earned: earned + (10 - gift if divides else sum(gift, among=pair))
    measures:
      gift: {of: gift, label: Mean gift (dollars)}
      nothing: {of: gift == 0, where: acted, label: Share who give nothing}
      earned: {of: earned, label: Mean earnings so far (dollars)}
    reward: "-otherwise(gift, 0)"
  run: {steps: 5, replicates: 10}
branch:
  at: 2
  reason: Under the rule, the effect is the assumed shame.
  set: {public: true}
