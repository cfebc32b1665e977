about: >-
  Buyers choose a drive type under Germany's real subsidies. Sales are made up; cars:germany reads
  Robbie Andrew's germany_carsales_monthly.csv. The branch keeps the subsidy that ended in 2023.
study:
  question: What share of new cars would be electric had the subsidy not ended in December 2023?
  population: {size: 10000}
  scenario:
    kind: cars
    companies: 0.65
    options:
      Petrol: {sales: Petrol, price: 30000, fuel: 11}
      Diesel: {sales: Diesel, price: 36000, fuel: 9}
      Hybrid: {sales: Non-plugin hybrid, price: 34000, fuel: 9}
      Plug-in hybrid:
        sales: Plugin hybrid
        price: 45000
        fuel: 8
        subsidy: plug-in subsidy
        company_subsidy: plug-in company subsidy
      Battery electric:
        sales: Battery electric
        price: 42000
        fuel: 6
        subsidy: electric subsidy
        company_subsidy: electric company subsidy
      Other: {sales: [Hydrogen, Others], price: 30000, fuel: 8}
  data:
    start: 2022-01-10
    signals:
      - {source: made-up-car-sales, series: Petrol, periods: 24}
      - {source: made-up-car-sales, series: Diesel, periods: 24}
      - {source: made-up-car-sales, series: Non-plugin hybrid, periods: 24}
      - {source: made-up-car-sales, series: Plugin hybrid, periods: 24}
      - {source: made-up-car-sales, series: Battery electric, periods: 24}
      - {source: made-up-car-sales, series: Hydrogen, periods: 24}
      - {source: made-up-car-sales, series: Others, periods: 24}
      - {source: germany-subsidies, series: electric subsidy, periods: 60}
      - {source: germany-subsidies, series: electric company subsidy, periods: 60}
      - {source: germany-subsidies, series: plug-in subsidy, periods: 60}
      - {source: germany-subsidies, series: plug-in company subsidy, periods: 60}
  plan: {measures: ["share: Battery electric"]}
  validation:
    backtest:
      targets:
        - {measure: "share: Battery electric", source: made-up-car-sales, series: Battery electric, scale: 100}
      anchor: none
  ledger:
    - claim: The subsidies, and the days on which they were announced
      status: sourced
      source: signals:germany-subsidies
    - path: scenario.options
      status: assumed
      note: Prices and fuel costs are round guesses that never change.
    - {path: scenario.companies, status: assumed, note: As in the KBA's account of 2021}
    - claim: Sensitivity, rush, smoothing and season were chosen on Germany's sales of 2019 to 2022.
      status: assumed
    - {claim: "Every car and household qualifies for the subsidy, whatever its price or income.", status: assumed}
  run: {steps: 36, replicates: 5}
needs:
  kba: >-
    Import germany_carsales_monthly.csv, from robbieandrew.github.io, as that source, with a delay of
    7 days and as shares: socium signals import FILE --source kba --delay 7 --shares
variants:
  germany:
    data.start: 2019-07-10
    run.steps: 85
    branch.at: 54
    validation.backtest.targets.0.source: kba
    validation.backtest.split: 2023-01
    data.signals.0.source: kba
    data.signals.1.source: kba
    data.signals.2.source: kba
    data.signals.3.source: kba
    data.signals.4.source: kba
    data.signals.5.source: kba
    data.signals.6.source: kba
  model:
    behavior: {kind: llm, model: embedded}
    run.replicates: 1
branch:
  at: 24
  reason: Private buyers keep the 6,750 euros of 2023.
  set: {policy: {Battery electric: {subsidy: 6750}}}
