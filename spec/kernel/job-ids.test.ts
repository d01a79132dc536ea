import { expect, test } from "vitest";
import { bash, calling } from "../support/helpers.ts";
import { DONE, inOrder, makeProject } from "../support/project.ts";

test("a job's id is not used again after a reload, a fork or a resume", async () => {
  const start = [calling(bash("sleep 60", { background: true })), DONE];
  const project = await makeProject(inOrder(...start, ...start, ...start, ...start));
  const { agent } = await project.open();
  const startIn = async ({ session, jobs }: typeof agent) => {
    await session.prompt("Start");
    return jobs.list().map(({ id }) => id);
  };
  const ids = await startIn(agent);
  await agent.reload();
  ids.push(...(await startIn(agent)));
  await agent.fork(agent.session.state.branch.leafId, "at");
  ids.push(...(await startIn(agent)));
  await agent.close();
  ids.push(...(await startIn((await project.open({ session: agent.session.path })).agent)));
  expect(ids).toEqual(["job-1", "job-2", "job-3", "job-4"]);
});
