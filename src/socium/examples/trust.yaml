about: >-
  The trust game, as a custom model. For five rounds of two steps, one of a fixed pair sends up to
  $10, which is tripled, and the other returns a part. The rule is assumed. The branch lowers the
  multiple.
study:
  question: Does trust fall when there is less to gain by it?
  population: {size: 200}
  scenario:
    kind: custom
    about: At even steps the sender decides, and at odd steps the receiver.
    parameters: {multiple: 3, learning: 0.3}
    meanings:
      multiple: what the sum that is sent is multiplied by
      learning: how far trust moves after each round
      trust: the share of $10 that a sender would send
      fairness: the share that a receiver returns
    agents:
      sender: pick(1, among=pair)
      trust: {start: "uniform(0.2, 0.8)", min: 0, max: 1}
      fairness: uniform(0.1, 0.6)
      earned: 0
    groups:
      pair: {size: 2, variables: {sent: 0, returned: 0}}
    formulas:
      sending: step % 2 == 0
    situation:
      - You play several rounds with one stranger. The sender gets $10 each round and can send any
        part. That is multiplied by {multiple}, and the receiver can return any part of the result.
      - {when: sender, say: You are the sender.}
      - {when: sender and step > 0, say: "Last round you sent ${sent}, and got back ${returned:.0f}."}
      - {when: not sender, say: "You are the receiver. ${sent} was sent, so you hold ${multiple * sent}."}
    acting: sender == sending and count(among=pair) == 2 and (sender or sent > 0)
    actions:
      tenths:
        question: How many tenths of what you hold in this round do you pass to the other?
        type: whole
        min: 0
        max: 10
        rule: 10 * (trust if sender else fairness)
    updates:
      - when: sending
        set:
          sent: sum(tenths, among=pair)
      - when: not sending
        set:
          returned: multiple * sent * sum(tenths, among=pair) / 10
      - when: not sending
        set:
          earned: earned + (10 - sent + returned if sender else multiple * sent - returned)
          trust: trust + learning * (returned - sent) / 10
    measures:
      sent: {of: "mean(sent, each=pair)", label: Mean sum sent (dollars)}
      returned: {of: "mean(returned, each=pair)", label: Mean sum returned (dollars)}
      earned: {of: earned, label: Mean earnings so far (dollars)}
  run: {steps: 10, replicates: 10}
branch:
  at: 2
  reason: What is sent is only doubled.
  set: {multiple: 2}
