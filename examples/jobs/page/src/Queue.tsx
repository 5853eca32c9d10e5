import type { Client } from "@odu-ci/surface-client";
import { useCollection, useLink, useQuery } from "@odu-ci/surface-client/react";
import { useState } from "react";
import type { Surface } from "./jobs.gen.ts";

/** The jobs that the server's view shows to this user, kept live. */
export function Queue({ client, signOut }: { client: Client<Surface>; signOut: () => void }) {
  const offline = useLink(client) !== "live";
  const me = useQuery(client, "whoami", null).value;
  const jobs = useCollection(client, "jobs");
  const [title, setTitle] = useState("");
  const [problem, setProblem] = useState("");
  const newestFirst = [...(jobs.value ?? [])].sort(([a], [b]) => Number(b) - Number(a));

  function report(call: Promise<unknown>) {
    setProblem("");
    call.catch((error: Error) => setProblem(error.message));
  }

  function submit() {
    setTitle("");
    const call = client.call("job.submit", { title });
    call.catch(() => setTitle(title)); // what was typed is not lost
    report(call);
  }

  const action = (label: string, procedure: "job.finish" | "job.cancel", key: string) => (
    <button
      type="button"
      aria-label={`${label} job ${key}`}
      disabled={offline}
      onClick={() => report(client.call(procedure, { key }))}
    >
      {label}
    </button>
  );

  return (
    <>
      <header>
        <p>{me && `Signed in as ${me.name} (${me.role})`}</p>
        <button type="button" onClick={signOut}>
          Sign out
        </button>
      </header>
      <form action={submit}>
        <label htmlFor="title">New job</label>
        <input id="title" required value={title} onChange={(e) => setTitle(e.target.value)} />
        <button type="submit" disabled={offline}>
          Submit
        </button>
      </form>
      <p role="status">{offline ? "Not connected. Trying again…" : problem || jobs.error?.message}</p>
      <table className={jobs.stale ? "stale" : undefined}>
        <thead>
          <tr>
            {["Job", "Title", "Owner", "Status", "Actions"].map((heading) => (
              <th key={heading}>{heading}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {newestFirst.map(([key, job]) => (
            <tr key={key}>
              <td>{key}</td>
              <td>{job.title}</td>
              <td>{job.owner}</td>
              <td>{job.status}</td>
              <td>
                {job.status === "queued" && action("Cancel", "job.cancel", key)}{" "}
                {job.status === "queued" && me?.role === "operator" && action("Finish", "job.finish", key)}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}
