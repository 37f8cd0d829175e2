package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"time"

	"covey/internal/model"
	"covey/internal/sys/statedir"
)

// postTimeout matters only if the daemon hangs and the request outgrows the socket's buffer.
const postTimeout = 200 * time.Millisecond

// post sends a body to one of the daemon's routes, and returns the connection on which the
// response will come. The typed client would wait for that.
func post(dir statedir.Dir, route string, clientEnv model.Env, body any) (net.Conn, error) {
	if err := dir.CheckSocket(); err != nil {
		return nil, err
	}
	request, err := encodeRequest(route, clientEnv, body)
	if err != nil {
		return nil, err
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: dir.Socket(), Net: "unix"})
	if err != nil {
		return nil, err
	}
	err = conn.SetWriteDeadline(time.Now().Add(postTimeout))
	if err == nil {
		_, err = conn.Write(request)
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

func encodeRequest(route string, clientEnv model.Env, body any) ([]byte, error) {
	content, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequest(http.MethodPost, "http://covey/api/v1/"+route, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	request.Header.Set(model.PlaceHeader, clientEnv.AsPlace())
	request.Header.Set("Content-Type", "application/json")
	request.Close = true

	var encoded bytes.Buffer
	err = request.Write(&encoded)
	return encoded.Bytes(), err
}
