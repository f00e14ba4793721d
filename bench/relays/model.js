import { request } from 'node:http';

/** One plain call to the model, with no history or tools. */
export function askModel(text) {
  const headers = { 'content-type': 'application/json', authorization: `Bearer ${process.env.MODEL_KEY}` };
  return new Promise((resolve, reject) => {
    const call = request(`${process.env.MODEL_URL}/chat/completions`, { method: 'POST', headers }, (response) => {
      let body = '';
      response.setEncoding('utf8').on('data', (chunk) => {
        body += chunk;
      });
      response.on('end', () => resolve(textIn(body)));
    });
    call
      .on('error', reject)
      .end(JSON.stringify({ model: 'test', stream: true, messages: [{ role: 'user', content: text }] }));
  });
}

function textIn(stream) {
  const chunks = stream.match(/(?<=^data: )\{.*/gm).map((json) => JSON.parse(json));
  return chunks.map((chunk) => chunk.choices[0]?.delta.content ?? '').join('');
}
