// Why did the last red run fail?
const [run] = (await odu.run_list({ outcome: "failed", limit: 1 })).rows;
const failures = run ? (await odu.run_read({ runId: run.runId })).failures : [];
failures.map(({ node, tests, excerpt }) => ({ node, tests, excerpt }));
