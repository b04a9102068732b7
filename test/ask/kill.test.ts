import { expect, test } from 'vitest';
import { team } from '../support/team.ts';

// At full size: ASK_QUESTIONS=500 npx vitest run test/ask/kill.test.ts
const QUESTIONS = Number(process.env.ASK_QUESTIONS ?? 60);
const ASKERS = 20;
const KILLS = 10;

// Adds a mark to the question's own file, which would show a second time, and then answers. In sh, to be quick.
const MODEL = `while IFS= read -r line; do
  case $line in "Distil the memory"*) distil=1;; question-*) name=$line;; "# Earlier step") acted=1;; esac
done
if [ "$distil" ]; then echo 'A summary.'
elif [ "$acted" ]; then echo "answer-$name"
else echo '{"tool": "edit_file", "args": {"edits": [{"path": "out/'$name'", "old": "marks:", "new": "marks:X"}]}}'
fi`;
const AGENT = `---
tools: [edit_file]
permissions: { write: ["out/*"] }
auto: [{ tool: edit_file }]
memoryThreshold: 60
---`;

test(
  `G4: ${QUESTIONS} questions from ${ASKERS} askers are each answered once, though the runner is killed ${KILLS} times`,
  { timeout: 900_000 },
  async () => {
    const names = Array.from({ length: QUESTIONS }, (_, n) => `question-${n}`);
    const files = Object.fromEntries(names.map((name) => [`out/${name}`, 'marks:']));
    const { startAsk, approvalOf, runner, read, list, events, agentrt } = team(
      { a: AGENT, b: AGENT },
      { 'model.sh': MODEL, ...files },
    );
    // Only the runner has a model, so no asker can step in for it.
    const startRunner = () => runner(['--model', 'cmd:/bin/sh model.sh']);
    let starting = startRunner();
    let running = await starting;
    let [answered, interrupted, kills] = [0, 0, 0];

    async function askOnce(name: string) {
      const agent = 'ab'[names.indexOf(name) % 2];
      // The last questions are held back, one for each kill, so that every runner has work to be killed in.
      await expect
        .poll(() => kills, { timeout: 300_000 })
        .toBeGreaterThanOrEqual(names.indexOf(name) + KILLS - QUESTIONS);
      for (;;) {
        await starting;
        const asking = startAsk([agent, name, '--timeout', '0']);
        // A kill in the midst of the edit leaves its outcome unknown. A person looks at the file, and says.
        let resolving = Promise.resolve();
        asking.child.stderr.on('data', (text) => {
          if (!text.includes('Waiting for a decision.')) return;
          resolving = approvalOf(asking).then(
            (decide) => (
              interrupted++,
              read(`out/${name}`) === 'marks:' ? decide('approve') : decide('resolve', '-happened')
            ),
          );
        });
        const { code, stdout, stderr } = await asking.done;
        await resolving;
        // With no runner and no model, the question was never sent.
        if (code === 2 && stderr.includes('has no model')) continue;
        expect(stdout, stderr).toContain(`ANSWER: answer-${name}\n`);
        return void answered++;
      }
    }
    const queue = [...names];
    const askers = Array.from({ length: ASKERS }, async () => {
      for (let name = queue.shift(); name; name = queue.shift()) await askOnce(name);
    });
    const killer = async () => {
      while (kills < KILLS) {
        await expect
          .poll(() => answered, { timeout: 300_000 })
          .toBeGreaterThanOrEqual((kills * (QUESTIONS - 2 * ASKERS)) / KILLS);
        await expect.poll(() => running.output.stderr, { interval: 1 }).toContain('processing');
        running.child.kill('SIGKILL');
        await running.done;
        starting = startRunner();
        kills++;
        running = await starting;
      }
    };
    await Promise.all([...askers, killer()]);
    running.child.kill('SIGTERM');
    await running.done;

    const sorted = (values: string[]) => values.toSorted();
    expect(
      names.filter((name) => read(`out/${name}`) !== 'marks:X'),
      `${interrupted} interrupted`,
    ).toEqual([]);
    expect(sorted(events().map(({ body, answer }) => body ?? answer))).toEqual(
      sorted(names.flatMap((name) => [name, `answer-${name}`])),
    );
    const remembered = ['a', 'b']
      .map((agent) => read(`agents/${agent}/memory.archive.md`) + read(`agents/${agent}/memory.log.md`))
      .join('');
    const entries = [...remembered.matchAll(/---\n\*\*\S+\*\* Q: (\S+)\nA: answer-\1\n<!-- \S+ -->\n/gy)];
    expect(sorted(entries.map((entry) => entry[1]))).toEqual(sorted(names));
    expect(entries.map((entry) => entry[0]).join('')).toBe(remembered);
    expect(read('agents/a/memory.md')).toBe('A summary.\n');
    expect(['a/inbox', 'a/outbox', 'b/inbox', 'b/outbox'].flatMap((box) => list(`agents/${box}`))).toEqual([]);
    expect((await agentrt('verify')).code).toBe(0);
  },
);
