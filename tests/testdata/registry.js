// An npm registry on loopback, for the packages in ./packs. It names itself in ~/.npmrc.
const fs = require('fs')
const server = require('http').createServer((request, response) => {
  const name = request.url.slice(1)
  const pack = fs.readdirSync('packs').find(file => file === name || file.startsWith(name + '-'))
  if (!pack) return response.writeHead(404).end()
  const bytes = fs.readFileSync('packs/' + pack)
  if (pack === name) return response.end(bytes)
  const files = require('zlib').gunzipSync(bytes)
  const header = files.indexOf('package/package.json\0')
  const size = parseInt(files.toString('ascii', header + 124, header + 136), 8)
  const manifest = JSON.parse(files.subarray(header + 512, header + 512 + size))
  const integrity = 'sha512-' + require('crypto').hash('sha512', bytes, 'base64')
  manifest.dist = {tarball: `http://${request.headers.host}/${pack}`, integrity}
  response.end(JSON.stringify({name, 'dist-tags': {latest: manifest.version}, versions: {[manifest.version]: manifest}}))
})
server.listen(0, '127.0.0.1', () => fs.writeFileSync(process.env.HOME + '/.npmrc', `registry=http://127.0.0.1:${server.address().port}/\n`))
