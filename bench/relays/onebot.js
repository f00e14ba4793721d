// The floor: a WebSocket, one model call and one reply. It stores nothing.
import { WebSocket } from 'ws';
import { askModel } from './model.js';

const { endpoint, token } = JSON.parse(process.env.ADAPTERS).koishi.plugins['adapter-onebot'];
const socket = new WebSocket(endpoint, { headers: { authorization: `Bearer ${token}` } });
const request = (action, params) => socket.send(JSON.stringify({ action, params }));

socket.on('open', () => request('get_login_info', {}));
socket.on('message', async (frame) => {
  const { post_type, user_id, message } = JSON.parse(frame);
  if (post_type !== 'message') return;
  const text = await askModel(message.map(({ data }) => data.text).join(''));
  request('send_private_msg', { user_id, message: [{ type: 'text', data: { text } }] });
});
