# What the player says. A bar marks where a pause is put, in the test of pauses.
said:
  - Is there a room | for the night?
  - I walked here from the | station in the rain.
  - My sister told me | you would know the way.
  - Could I have some soup and | a piece of bread?
  - I am looking for a man | who sells old maps.
  - We should leave now | before the tide turns.
  - Tell me what happened | last winter.
  - I lost my bag because | the driver would not wait.
  - Yes, I think so.
  - Good evening.
  - When I was small, my father kept a boat down by the old mill, and every summer we took it up the river as far as it would go.
replies:
  - '"Of course, come in out of the cold."'
  - '"I was hoping you would ask me that."'
  - '"Not tonight. Ask me in the morning."'
  - '*She laughs.* "You have come to the right place."'
  - '"That depends on who is asking, my dear."'
long_reply: >-
  "The morning boat leaves the harbour long before the sun is over the hill and it waits for
  nobody at all so you had better be down on the quay with your bag in your hand and your boots on."
interruptions:
  - Wait a moment.
  - No, that is wrong.
  - Sorry, which boat?
  - Hold on.
