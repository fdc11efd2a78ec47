// Reads the MessagePack that the server writes, which has no extension types.
const UTF8 = new TextDecoder();

export function unpack(bytes) {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  let at = 0;
  const take = (size) => {
    if (at + size > bytes.length) throw new RangeError("the message is cut short");
    return (at += size) - size;
  };
  const unsigned = (size) => bytes.subarray(take(size), at).reduce((sum, byte) => 256 * sum + byte, 0);
  const signed = (size) =>
    size === 8 ? signed(4) * 2 ** 32 + unsigned(4) : (unsigned(size) << (32 - 8 * size)) >> (32 - 8 * size);
  const binary = (size) => bytes.subarray(take(size), at);
  const text = (size) => UTF8.decode(binary(size));
  const array = (count) => Array.from({ length: count }, value);
  const map = (count) => Object.fromEntries(Array.from({ length: count }, () => [value(), value()]));

  function value() {
    const tag = unsigned(1);
    if (tag < 0x80) return tag;
    if (tag < 0x90) return map(tag - 0x80);
    if (tag < 0xa0) return array(tag - 0x90);
    if (tag < 0xc0) return text(tag - 0xa0);
    if (tag >= 0xe0) return tag - 0x100;
    if (tag === 0xc0) return null;
    if (tag === 0xc2 || tag === 0xc3) return tag === 0xc3;
    if (tag >= 0xc4 && tag <= 0xc6) return binary(unsigned(1 << (tag - 0xc4)));
    if (tag === 0xca) return view.getFloat32(take(4));
    if (tag === 0xcb) return view.getFloat64(take(8));
    if (tag >= 0xcc && tag <= 0xcf) return unsigned(1 << (tag - 0xcc));
    if (tag >= 0xd0 && tag <= 0xd3) return signed(1 << (tag - 0xd0));
    if (tag >= 0xd9 && tag <= 0xdb) return text(unsigned(1 << (tag - 0xd9)));
    if (tag >= 0xdc && tag <= 0xdd) return array(unsigned(2 << (tag - 0xdc)));
    if (tag >= 0xde) return map(unsigned(2 << (tag - 0xde)));
    throw new RangeError(`the message has the unknown type ${tag}`);
  }
  return value();
}
