// Node's HTTPS client costs more than a review does, and would leave the server under test idle between two.
import { connect } from 'node:tls';

/** A function that posts a review on a kept connection. It throws unless it gets the verdict, if one is expected. */
export function createSender(url, { body, allowed }, ca, onStop) {
  const { hostname, port, host, pathname, search } = new URL(url);
  const headers = [`Host: ${host}`, 'Content-Type: application/json', `Content-Length: ${body.length}`];
  const request = Buffer.concat([
    Buffer.from(`POST ${pathname}${search} HTTP/1.1\r\n${headers.join('\r\n')}\r\n\r\n`),
    body,
  ]);
  const idle = [];

  function open() {
    const socket = connect({ host: hostname, port, ca }).setNoDelay().setEncoding('latin1');
    onStop(() => socket.destroy());
    return socket;
  }

  return async () => {
    // The server closes a connection that has been idle for two minutes.
    while (idle.at(-1)?.destroyed) idle.pop();
    const socket = idle.pop() ?? open();
    socket.write(request);
    const answer = await answerOn(socket);
    idle.push(socket);
    if (allowed === undefined) return answer;
    if (!answer.includes(`"allowed":${allowed}`) || answer.includes('"unjudged"'))
      throw new Error(`${url} answered ${answer}`);
  };
}

function answerOn(socket) {
  return new Promise((resolve, reject) => {
    let text = '';
    const onClose = () => reject(new Error(`the connection closed after: ${text}`));
    socket.on('close', onClose).on('data', function onData(chunk) {
      text += chunk;
      const start = text.indexOf('\r\n\r\n') + 4;
      if (start < 4 || text.length - start < Number(/^content-length: (\d+)/im.exec(text)?.[1])) return;
      socket.off('close', onClose).off('data', onData);
      resolve(text);
    });
  });
}
