import { Route, Router } from "@solidjs/router";
import { lazy } from "solid-js";
import { render } from "solid-js/web";
import "./ui/base.css";
import { App } from "./App.tsx";
import { Board } from "./board/Board.tsx";
import { RunPage } from "./run/RunPage.tsx";
import { NewRun } from "./start/NewRun.tsx";
import { Missing } from "./ui/Empty.tsx";

const Console = lazy(() => import("./console/Console.tsx"));
const PipelinePage = lazy(() => import("./pipeline/PipelinePage.tsx"));

render(
  () => (
    <Router root={App} preload={false}>
      <Route path="/" component={Board} />
      <Route path="/new" component={NewRun} />
      <Route path="/runs/:id" component={RunPage} />
      <Route path="/pipeline" component={PipelinePage} />
      <Route path="/repl/:session?" component={Console} />
      <Route path="*" component={() => <Missing title="No such page">Nothing is served at this address.</Missing>} />
    </Router>
  ),
  document.body,
);
