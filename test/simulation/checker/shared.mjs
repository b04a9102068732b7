// G12: no window holds more than its cap. And no change starts during a pause.
const msIn = (per) => parseInt(per) * (per.endsWith('ms') ? 1 : 1000);

/** Whether the log shows that the attempt had no effect. */
const wasHarmless = ({ isUnused, recorded, outcome }) => isUnused || (recorded && outcome.status === 'failed');

export function sharedRules({ must, reach, query }) {
  let caps = [];
  let clockWentBack = false;
  const paused = new Set();
  /** One for each effect that may happen. Safe retries share one, at the time of the latest. */
  const effects = [];
  const mayHaveHappened = ({ step, attempts }) => !step.didNotHappen && !attempts.every(wasHarmless);

  function addEffect({ at }, step, attempt) {
    const { tool, args } = attempt.verdict;
    const earlier = effects.findLast((effect) => effect.step === step);
    const isRetry = earlier && tool.idempotent && !attempt.isRerun && mayHaveHappened(earlier);
    if (isRetry) Object.assign(earlier, { at, attempts: [...earlier.attempts, attempt] });
    else effects.push({ step, tool: tool.name, amount: args.amount, at, attempts: [attempt] });
  }

  /** In every window that holds this time. A commit that was held up follows others with later times. */
  function mustHoldAround(time, { tool, sum, max, per }) {
    const ofTool = effects.filter((each) => each.tool === tool);
    for (const end of ofTool.map(({ at }) => at).filter((at) => at >= time && at < time + msIn(per))) {
      const inWindow = ofTool.filter(({ at }) => at > end - msIn(per) && at <= end);
      const total = inWindow.filter(mayHaveHappened).reduce((all, { amount }) => all + (sum ? amount : 1), 0);
      must(total <= max, 'G12', `${total} of ${tool} lie within ${per}, whose cap is ${max}`);
      if (inWindow.length > 1) reach('two calls under one cap');
      if (end > time) reach('an amount was committed after a later one');
    }
  }

  return {
    caps: (fact) => (caps = fact.caps),
    fault: ({ kind }) => (clockWentBack ||= kind === 'clock_back'),
    'pause.started': ({ data }) => paused.add(data.owner),
    'pause.ended': ({ data }) => paused.delete(data.owner),
    'run.paused': () => reach('a change waited for a pause'),
    'approval.decided': ({ data }, run, step) => (step.didNotHappen = data.happened === false),
    'step.ended'({ data }, run, step) {
      if (data.status === 'denied' && /allow|require/.test(step.judged.verdict?.decision?.outcome)) {
        must(caps.length > 0, 'G12', 'a call that its policy allows was denied, with no cap to do so');
        reach('denied by a cap');
      }
    },
    'step.tool_started'(event, run, step) {
      const attempt = step.attempts.at(-1);
      const { tool } = attempt.verdict;
      const isPaused = paused.has(undefined) || paused.has(run.owner);
      must(!isPaused || tool.effect === 'read_only', 'pause', 'a change started during a pause');

      const own = caps.filter((cap) => cap.tool === tool.name);
      if (own.length > 0) addEffect(event, step, attempt);
      // Once the clock has gone back, the log no longer says what lay in a window.
      if (!clockWentBack) for (const cap of own) mustHoldAround(event.at, cap);
    },
    async end() {
      const mayCount = ({ step, attempts }) =>
        step.succeededLate || (!step.didNotHappen && (attempts.length > 1 || !wasHarmless(attempts[0])));
      const [[stored]] = await query('SELECT COUNT(*) FROM cap_amounts');
      const reruns = effects.filter(({ attempts }) => attempts.some(({ isRerun }) => isRerun));
      const most = effects.filter(mayCount).length + reruns.length;
      must(stored <= most, 'G12', 'an amount still counts, though its call is known to have had no effect');
      const wrong = await query(`SELECT 1 FROM cap_totals t
        WHERE total <> (SELECT TOTAL(amount) FROM cap_amounts a WHERE a.series = t.series AND at > swept_to)`);
      must(wrong.length === 0, 'G12', "a cap's total is not the sum of its amounts");
    },
  };
}
