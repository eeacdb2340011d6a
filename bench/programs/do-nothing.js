// The least that an express webhook can do. Usage: PORT CERT KEY
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import express from 'express';

const [port, cert, key] = process.argv.slice(2);
const app = express().use(express.json({ limit: '7mb' }), ({ body: { apiVersion, kind, request } }, response) => {
  response.json({ apiVersion, kind, response: { uid: request.uid, allowed: true } });
});
createServer({ cert: readFileSync(cert), key: readFileSync(key), keepAliveTimeout: 120_000 }, app).listen(
  port,
  '127.0.0.1',
  () => console.log('listening'),
);
