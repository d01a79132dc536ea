import assert from "node:assert/strict";
import { test } from "node:test";
import { total } from "./basket.js";

test("takes the discount off", () => {
  assert.equal(total([{ cents: 1000, quantity: 1 }], 25), 750);
});

test("counts each item as often as it is bought", () => {
  assert.equal(total([{ cents: 250, quantity: 4 }]), 1000);
});
