// G5: an agent may be ahead of the disk by the outcome of one read, and nothing that rests on that is stored before it.
const resultOf = ({ end }) => (end.observation === 'result' ? end.value : null);
const agrees = (step, seen) => step.end?.status === seen.status && resultOf(step) === seen.result;

export function seenRules({ must, reach, faultedSince }) {
  /** What each process's agent last saw of each run. */
  const sights = new Map();
  const sightOf = (process, run) => sights.get(`${process} ${run.id}`);

  function mustRestOnTheLog({ process, commit }, run) {
    const { steps = [], isAhead } = sightOf(process, run) ?? {};
    const isStored = steps.every((seen, index) => agrees(run.steps[index], seen));
    must(isStored, 'G5', 'a decision was stored without the outcome that it rests on');
    if (isAhead && run.steps[steps.length - 1].endedIn === commit) reach("a read's outcome shares a commit");
  }

  return {
    saw(fact, run) {
      const { process, steps } = fact;
      const unstored = run.steps.slice(0, steps.length).filter(({ end }) => !end);
      sights.set(`${process} ${run.id}`, Object.assign(fact, { isAhead: unstored.length > 0 }));
      for (const step of unstored) {
        const own = step.attempts.findLast((attempt) => attempt.process === process);
        must(step === run.steps[steps.length - 1] && own, 'G5', 'an agent saw an outcome that is not on disk');
        must(own.verdict.tool.effect === 'read_only', 'G5', "an agent saw a change's outcome before it was on disk");
      }
    },
    thought({ process, sight }, run) {
      const { steps, isAhead, position } = sightOf(process, run);
      // An agent that was stopped goes on thinking, and the run may have been resumed meanwhile.
      if (sight !== position || !isAhead || faultedSince(process, position)) return;
      must(run.steps[steps.length - 1].endedIn, 'G5', "a read's outcome waited for an agent that took its time");
      reach("a read's outcome is committed alone");
    },
    'step.tool_finished': ({ commit }, run, step) => (step.endedIn ??= commit),
    'step.decided': mustRestOnTheLog,
    'model.reserved': mustRestOnTheLog,
  };
}
