// What are the newest runs?
const { rows } = await odu.run_list({ limit: 5 });
rows.map((run) => ({ id: run.runId, repo: run.repo, branch: run.branch, result: run.outcome ?? run.state }));
