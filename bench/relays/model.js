import { request } from 'node:http';

/** One plain call to the model, with no history, tools or streaming. */
export function askModel(text) {
  const headers = { 'content-type': 'application/json', authorization: `Bearer ${process.env.MODEL_KEY}` };
  return new Promise((resolve, reject) => {
    const call = request(`${process.env.MODEL_URL}/chat/completions`, { method: 'POST', headers }, (response) => {
      let body = '';
      response.setEncoding('utf8').on('data', (chunk) => {
        body += chunk;
      });
      response.on('end', () => resolve(JSON.parse(body).choices[0].message.content));
    });
    call.on('error', reject).end(JSON.stringify({ model: 'test', messages: [{ role: 'user', content: text }] }));
  });
}
