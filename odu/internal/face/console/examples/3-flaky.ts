// Which recipes were flaky this week?
const since = Date.now() - 7 * 24 * 3600 * 1000;
const flakes = new Map<string, Set<string>>();
for (let before: string | null | undefined; before !== null; ) {
  const page: Listing = await odu.run_list({ limit: 1000, before });
  const recent = page.rows.filter((run) => run.createdAt >= since);
  for (const run of recent) {
    for (const node of run.flaky ?? []) {
      // A run and its retries count once.
      const name = `${run.repo} ${node}`;
      flakes.set(name, (flakes.get(name) ?? new Set<string>()).add(run.originRunId ?? run.runId));
    }
  }
  before = recent.length === page.rows.length ? page.next : null;
}
[...flakes].map(([recipe, runs]) => ({ recipe, runs: runs.size })).sort((a, b) => b.runs - a.runs);
