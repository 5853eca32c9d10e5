import { Client } from "@odu-ci/surface-client";
import { useLink } from "@odu-ci/surface-client/react";
import { StrictMode, useState } from "react";
import { createRoot } from "react-dom/client";
import { type Surface, surfaceVersion } from "./jobs.gen.ts";
import { Queue } from "./Queue.tsx";
import "./style.css";

const storedToken = () => sessionStorage.getItem("token") ?? undefined;

// "." is this page's folder, so a proxy's path prefix is kept.
const client = new Client<Surface>({ url: ".", version: surfaceVersion, token: storedToken });

function signOut() {
  sessionStorage.removeItem("token");
  location.reload();
}

function SignIn() {
  const [token, setToken] = useState("");
  function signIn() {
    sessionStorage.setItem("token", token.trim());
    client.redial();
  }
  return (
    <>
      <form action={signIn}>
        <label htmlFor="token">Token</label>
        <input id="token" type="password" required value={token} onChange={(e) => setToken(e.target.value)} />
        <button type="submit">Sign in</button>
      </form>
      {storedToken() && <p role="alert">The token was refused: {client.refusal?.message}.</p>}
    </>
  );
}

function Page() {
  const link = useLink(client);
  if (link === "connecting") return <p>Connecting…</p>;
  if (link === "unauthenticated") return <SignIn />;
  if (link === "incompatible") return <p role="alert">The service has changed. Reload this page.</p>;
  return <Queue client={client} signOut={signOut} />;
}

createRoot(document.getElementById("page") as HTMLElement).render(
  <StrictMode>
    <h1>Jobs</h1>
    <Page />
  </StrictMode>,
);
