# Sentences by their names, and questions and options by their English text.
shared:
  none: 没有一个
  few: 少数
  half: 大约一半
  most: 大多数
  all: 全部
  lowest: 很低
  low: 较低
  middle: 中等
  high: 较高
  highest: 很高
  zero: 零
  some: 几
  many: 许多
  north: 北
  northeast: 东北
  east: 东
  southeast: 东南
  south: 南
  southwest: 西南
  west: 西
  northwest: 西北
  "In which direction do you go next? Give degrees: 0 is north, 90 east, 180 south, 270 west.": 你下一步朝哪个方向？请给出度数：0为北，90为东，180为南，270为西。
  How fast do you go next?: 你下一步的速度是多少？
schelling:
  Do you stay in your home, or move elsewhere?: 你是留在现在的住处，还是搬到别处？
  Stay: 留下
  Move: 搬走
  street: 你住的小镇上有两个群体。你家周围的八处住房中，${alike}处住着你所属群体的人，${others}处住着另一个群体的人，${empty}处空置。
  street_story: 你住的小镇上有两个群体。走在自家的街上，你看到邻居中${alike}属于你的群体。
  alone_story: 你住的小镇上有两个群体。你家周围的住房都空着。
  cost: 按0到1计，搬家的代价是${cost}。
  cost_story: 搬家的花费和麻烦${cost}。
  waited: 你在这里感到格格不入已有${waited}步。你通常能忍耐${patience}步。
  rule: 只有当邻居中属于你的群体的不足${percent}%时才搬走。
  rule_patience: 即便如此，也要等到感到格格不入超过${patience}步再搬。
nasch:
  At what speed do you drive next?: 你下一步以什么速度行驶？
  road: 你在一条单车道环路上行驶，速度为每步${speed}格。允许的最高速度是${limit}。前方可见的${sight}格中，前${gap}格是空的。
  road_story: 你在一条单车道环路上行驶，允许的最高速度是${limit}。你的速度${speed}，与前车的间距${gap}。
  rule: 速度加1，但不超过允许的最高速度和前方的空格数。然后以${percent}%的概率减1。
boids:
  flight: 你是一只正在飞行的鸟。你的航向是${heading}，速度是${speed}。
  alone: 你看不到别的鸟。
  flock: 视野内有${seen}只鸟。它们的航向是${course}，相对于你的方位是${centre}。
  crowd: 离你很近的鸟有${close}只，相对于你的方位是${crowd}。
  rule: 稍微转向：避开离你很近的鸟，靠向视野内的鸟的航向，并靠向它们所在的位置，三者的权重为${weights}。没有别的鸟时照常飞行。
social_force:
  room: 你在一个大厅里，所有人都被要求离开。出口相对于你的方位是${exit}，距离是${distance}。你的朝向是${heading}，速度是${speed}。你平时的步行速度是${pace}。
  alone: 你附近没有人。
  crowd: 你附近有${near}人。他们相对于你的方位是${crowd}，挤压你的程度是${press}。
  rule: 逐渐转向出口并达到你平时的速度，同时避开附近的人，挤得越厉害就避得越多。
sugarscape:
  Where do you go?: 你去哪里？
  Stay: 留在原地
  North: 向北
  East: 向东
  South: 向南
  West: 向西
  store: 你靠采糖为生。你的存量：${wealth}；每一步的消耗：${metabolism}；存量耗尽就会饿死。你脚下的糖量：${here}。
  way: ${way}面最好的空位，糖量：${sugar}；距离：${far}。
  blocked: ${way}面没有空位。
  rule: 去糖最多的地方。糖量相同时，选最近的。
minority_game:
  Which room do you choose?: 你选择哪个房间？
  The left room: 左边的房间
  The right room: 右边的房间
  left: 左
  right: 右
  game: 每天有${players}个人在两个房间中选一个，人少的房间里的人获胜。最近几天获胜的房间从早到晚依次是：${winners}。
  game_story: 每天有一群人在两个房间中选一个，人少的房间里的人获胜。最近的日子里，左边房间获胜的占${left}，昨天是${last}边获胜。
  hunch: 你有${tables}条经验法则，指向${best}边房间的有：${agreeing}，其中包括以往最准的那一条。
  rule: 照以往最准的那条经验法则去选。
axelrod:
  What do you do in this game?: 这一局你怎么做？
  Cooperate: 合作
  Defect: 背叛
  game: 你和同一个对手反复博弈。双方都合作，各得${reward}分。双方都背叛，各得${punishment}分。只有一方背叛，背叛者得${temptation}分，另一方得${sucker}分。
  first: 你还没有和这个对手交过手。
  past: 在你们的${games}局中，对手背叛了${defections}次。
  past_story: 在你们的各局中，对手背叛的占${defections}。
  last: 上一局你${mine}，对手${theirs}。
  cooperated: 合作了
  defected: 背叛了
  tit_for_tat: 你的策略：先合作，之后照对手上一局的做法去做。
  grudger: 你的策略：一直合作，但对手只要背叛一次，就再也不合作。
  random: 你的策略：掷硬币。
  cooperator: 你的策略：总是合作。
  defector: 你的策略：总是背叛。
civil_violence:
  What do you do today?: 你今天怎么做？
  Stay quiet: 保持沉默
  Rebel: 反抗
  life: 按0到1计，你的困苦程度是${hardship}，你对风险的畏惧是${aversion}，政府的合法性是${legitimacy}。
  life_story: 你的困苦程度${hardship}，你对风险的畏惧${aversion}，人们对政府的认可${legitimacy}。
  street: 你周围有${officers}名警察和${rebels}名反抗者。被抓住的反抗者会入狱。
  rule: 你的不满等于困苦程度乘以（1 - 合法性）。如果连你在内的反抗者多于警察，风险为0，否则约为你的畏惧的0.9倍。不满超出风险${threshold}以上就反抗。
sir:
  What do you do about the rumour?: 对这条传言你怎么做？
  Keep quiet: 不说
  Pass it on: 传下去
  The town's tap water may be unsafe to drink.: 镇上的自来水可能不能喝了。
  hearing: 有一条传言在流传，你还没有传播过它。
  spreading: 你一直在传播一条传言。如果现在不说，以后就再也不说了。
  contacts: 你的${contacts}个熟人中，${tellers}个正在传播它，${stopped}个已经不传了。
  contacts_story: 和你来往的人中，${tellers}正在传播它，${stopped}已经不传了。
  rule_hearing: 每个正在传播的熟人都有${percent}%的概率让你传下去。
  rule_spreading: 以${percent}%的概率不再说。
hegselmann_krause:
  What is your opinion now, from 0 (against) to 1 (in favour)?: 从0（反对）到1（赞成），你现在的看法是多少？
  a new town policy: 镇上的一项新政策
  talk: 你正在和${others}个人讨论${topic}。你的看法是${opinion}。他们当中，${close}人和你想法相近，${lower}人远不如你赞成，${higher}人远比你赞成。
  talk_story: 你正在讨论${topic}，你对它的支持程度${opinion}。其他人当中，${close}和你想法相近，${lower}远不如你赞成，${higher}远比你赞成。
  close: 你和想法相近的人的平均看法是${mean}。
  rule: 取你自己和想法相近的人的平均值。
