import { expect, test } from 'vitest';
import { protectionFor } from '../../src/operations/exposure.ts';

test.for([
  ['API_KEY', 'abc', 'plain'],
  ['DEBUG', 'true', 'plain'],
  ['PORT', '3000', 'plain'],
  ['PING_INTERVAL', '30000', 'plain'],
  ['NODE_ENV', 'production', 'plain'],
  ['API_URL', 'http://localhost:3000/api', 'plain'],
  ['DB_USER', 'postgres', 'plain'],
  ['DB_HOST', 'db.example.com', 'plain'],
  ['AWS_REGION', 'eu-west-1', 'plain'],
  ['ACCOUNT', '123456', 'secret'],
  ['DOOR_PIN', '4711', 'secret'],
  ['ADMINPIN', '4711', 'secret'],
  ['API_USER', 'ak_9f8e7d6c5b4a3928', 'secret'],
  ['doorPin', '4711', 'secret'],
  ['DB_PASSWORD', 'production', 'secret'],
  ['SECRET_NAME', 'postgres', 'secret'],
  ['GREETING', 'postgres', 'secret'],
  ['DB_USER', 'Postgres', 'secret'],
  ['DB_HOST', 'a-very-long-name.example.com', 'secret'],
  ['DATABASE_URL', 'postgres://app:pw@localhost/app', 'secret'],
  ['API_URL', 'http://localhost/?t=1', 'secret'],
  ['API_URL', 'http://localhost.example.com/', 'secret'],
])('%s=%s is guessed to be %s', ([name, value, exposure]) => {
  expect(protectionFor(name, value).exposure).toBe(exposure);
});
