export const HELP = `agentrt reads a runs database and decides approvals. It never executes a step.

usage: agentrt [-db path] [-json] <command> [arguments]

the inbox
  inbox   [filters] [-list] [-by name] [-key FILE]
                                                 one line an approval; at a terminal, read and decide them there

read
  runs    [-limit n] [-offset n]                 runs, newest first
  pending [-limit n] [-offset n] [-full]         every approval that waits, and every call in doubt
  show    <run> [-limit n] [-offset n] [-full]   a run, its pending approvals and its steps
  show    <run> -step n                          one step's whole arguments and result
  events  <run> [-limit n] [-offset n] [-follow] a run's audit log
  stats   [-days n]                              cost and calls by agent and day, what is stuck, caps, grants, pauses
  verify  [-from n] [-to n] [-head SEQ:HASH]     check the hash chain
  runs and pending also take the filters -owner NAME, -tool NAME, -status STATUS and -since 2h|DATE

decide (each takes -by name and -note text; with an approvers file, sign with -key FILE or AGENTRT_KEY)
  approve <run> [-approval id | -yes] [-full]    let the call run, or sign toward its quorum
  approve <run> -set name=value                  amend its arguments, then approve; the value is JSON, or else text
  approve -all [filters] [-yes]                  all that the filters select, but no call in doubt; also reject -all
  reject  <run> [-approval id | -yes] [-continue]
                                                 cancel the run; with -continue, the agent gets the note and goes on
  resolve <run> [-approval id] -happened | -not-happened
                                                 say what an interrupted side effect did; nothing runs
  cancel  <run>                                  end a run and its children
  pause   [-owner NAME]                          no change starts, approved or not, until: unpause [-owner NAME]

be asked less
  grant   <run> -for 1h [-uses n] [-when 'usd: {max: 100}']
                                                 approve this call, and later ones of its owner and tool that fit
  grants  [-all]                                 standing grants, with their use
  revoke  <grant>                                end one
  suggest [filters]                              propose auto rules for what people always approve; changes nothing

named approvers (agents/approvers.yaml, or -approvers FILE, or AGENTRT_APPROVERS)
  approvers [list]                               who may approve
  approvers add NAME --ssh KEY.pub [--role lead] add a person, or a key or role to one
  approvers add NAME --slack ID                  let a person answer with Slack's buttons
  approvers slack --ssh KEY.pub                  add the key that signs for those who do
  approvers add NAME --passkey TEXT              add a passkey that was made in agentrt web
  approvers remove NAME

move
  copy -to URL                                   copy a SQLite database into an empty PostgreSQL one
  migrate                                        bring a database of an earlier release up to date

approve from elsewhere
  web     [-listen [HOST:]PORT] [-open]          the inbox, runs and overview in a browser, on localhost:7790
          [-origin https://NAME]                 the lasting address of a proxy in front of it, for a phone
          [-notify TARGET]…                      say what waits: desktop, an ntfy topic's URL, or slack:CHANNEL
  serve   [-announce URL] [-listen [HOST:]PORT]  post each waiting approval to URL, signed with AGENTRT_ANNOUNCE_SECRET;
                                                 take decisions signed with AGENTRT_DECISION_SECRET, on 127.0.0.1:7787
                                                 (add _FILE to either name to read the secret from a file)

audit
  verify  -state                                 also hold the tables and stored values against the chain
  verify  -approvers FILE                        also check every signature and quorum, and say who approved what
  verify  -export FILE [-approvers FILE]         check an export, with no database
  export  [-cursor file] [-follow]               the chain as JSON lines; with -cursor, only what is new
  export  -otlp URL [-content] [the same flags]  runs as OpenTelemetry spans, sent to a collector
  prune   -before DATE [-by name] [-dry-run]     erase the stored values of runs that finished before then

permissions
  manifest generate | inspect | verify | explain see agentrt manifest -help

The database is -db or AGENTRT_DB: a file or a postgres:// URL. With neither, inbox, stats and web use the nearest project's.
Flags take one dash or two. -limit 0 reads everything.
The start of an id will do: 12 characters or more when deciding.
With no approvers file, -by is a label, not a login: whoever can write the database can approve.

There is no resume command. Approving is not resuming: the consumer, the program that owns the agent, its tools
and its policy, resumes the run with driver.resume(id) or gate.call(). ask and agent-runner do so by themselves.

exit codes: 0 done, 1 the state or the operator said no, 2 usage`;
