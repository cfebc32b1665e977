about: >-
  A custom model, written wholly in the spec. An infection spreads among 5,000 real survey
  respondents on a contact network, and each week some decide whether to be vaccinated. Every
  parameter is assumed. The branch adds a made-up campaign for those under 30.
study:
  question: Does a vaccination campaign for young adults also protect everyone else?
  population: {pool: ces2016, size: 5000, targets: us-adults, uncovered: synthesize}
  scenario:
    kind: custom
    about: A made-up infection, and a vaccine that is on offer from the start. A step is a week.
    parameters:
      transmission: 0.09
      recovery: 0.5
      efficacy: 0.8
      first_cases: 15
      attention: 0.25
      baseline: -2.8
      age_weight: 0.3
      fear_weight: 0.6
      peer_weight: 1.5
      news_weight: 0.15
      campaign_weight: 2
    meanings:
      transmission: the chance a week that an ill contact passes it on
      recovery: the chance a week of recovering
      efficacy: the share of infections that the vaccine prevents
      attention: the chance a week that someone thinks about the vaccine
      baseline: the log-odds of accepting at age 45, with nothing else in its favour
      age_weight: log-odds for each ten years of age
      fear_weight: log-odds for each ill contact
      peer_weight: log-odds if all contacts are vaccinated
      news_weight: log-odds for each reported point of the share who are ill
      campaign_weight: log-odds for six weeks after hearing the campaign
      hesitancy: a lasting personal reluctance, in log-odds
      reported: the share who are ill, as the news gave it last week
    agents:
      health:
        options: [susceptible, ill, recovered]
        start: ill if pick(first_cases) else susceptible
      vaccinated: false
      hesitancy: normal()
    world:
      reported: 0
    network: {kind: homophilous, degree: 10, by: age_group, homophily: 0.5}
    formulas:
      exposure: 1 - (1 - transmission) ** ill_contacts
      leaning: >-
        baseline - hesitancy + age_weight * (otherwise(persona.age, 45) - 45) / 10
        + fear_weight * ill_contacts + peer_weight * vaccinated_contacts
        + news_weight * 100 * reported + campaign_weight * heard('vaccin', within=6)
    observes:
      ill_contacts: count(health == ill, among=neighbours)
      vaccinated_contacts: share(vaccinated, among=neighbours)
    situation:
      - A new flu-like illness is going round. You have not had it, and a free vaccine is on offer.
      - {when: ill_contacts == 0, say: Nobody you know is ill with it.}
      - {when: ill_contacts > 0, say: "People you know who are ill with it now: {ill_contacts}."}
      - "About {round(vaccinated_contacts * 4) / 4:.0%} of the people you know are vaccinated."
      - "The news says that {reported:.0%} of people have it."
    acting: health == susceptible and not vaccinated and chance(attention)
    actions:
      vaccinate:
        question: Do you get vaccinated this week?
        rule: chance(logistic(leaning))
    updates:
      - set: {reported: share(health == ill)}
      - when: health == ill and chance(recovery)
        set: {health: recovered}
      - when: health == susceptible and chance(exposure * (1 - efficacy * vaccinated))
        set: {health: ill}
      - when: vaccinate
        set: {vaccinated: true}
    measures:
      infected: {of: health != susceptible, label: Share who have been infected}
      vaccinated: {of: vaccinated, label: Share who are vaccinated}
      ill: {of: health == ill, label: Share who are ill, over: [peak]}
  # For a language model's decisions: {kind: llm, model: embedded, persona: [age_group, party]}
  behavior: {kind: rule}
  plan: {measures: [infected, vaccinated], by: [age_group]}
  run: {steps: 26, replicates: 20}
  # A parameter with no entry is marked assumed.
  ledger:
    - claim: The illness and all parameters are made up, to give an outbreak of a few months.
      status: assumed
    - claim: The survey records no contacts, so the network is made up.
      status: assumed
branch:
  at: 2
  reason: The campaign is made up, and under the rule its pull is the assumed campaign_weight.
  message: Your doctor writes to recommend the vaccine, and has booked you a free appointment.
  to: {age_group: 18-29}
