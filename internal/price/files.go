package price

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"sync"
	"time"

	"covey/internal/model"
	"covey/internal/sys/proxy"
	"covey/internal/sys/safefile"
)

// DefaultCatalogURL is where a catalog is fetched from, unless the user names another place.
const DefaultCatalogURL = "https://models.dev/api.json"

const fetchTimeout = time.Minute

// CatalogFiles are the catalogs on disk. Each is read again when it has changed. It is safe for concurrent use.
type CatalogFiles struct {
	mu sync.Mutex
	// files has the fetched one first.
	files []catalogFile
}

type catalogFile struct {
	path   string
	source model.PriceSource
	// catalog is nil until the file has been read, when it had this info.
	catalog *Catalog
	info    fs.FileInfo
}

// NewCatalogFiles takes the path for the fetched catalog, and those at which harnesses keep theirs. None need exist.
func NewCatalogFiles(fetched string, cached ...string) *CatalogFiles {
	files := []catalogFile{{path: fetched, source: model.PriceFetched}}
	for _, path := range cached {
		files = append(files, catalogFile{path: path, source: model.PriceCached})
	}
	return &CatalogFiles{files: files}
}

// Load returns the catalogs that exist, in order of precedence. One that cannot be read says why.
func (c *CatalogFiles) Load() (catalogs []*Catalog) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range c.files {
		file := &c.files[i]
		info, err := os.Stat(file.path)
		if err != nil {
			continue
		}
		if file.catalog == nil || !info.ModTime().Equal(file.info.ModTime()) || info.Size() != file.info.Size() {
			file.reload(info)
		}
		catalogs = append(catalogs, file.catalog)
	}
	return catalogs
}

// Tables describes the catalogs that exist, and then the built-in prices.
func (c *CatalogFiles) Tables() (tables []model.PriceTable) {
	for _, catalog := range c.Load() {
		tables = append(tables, catalog.PriceTable)
	}
	checked, _ := time.Parse(time.DateOnly, Date) // a constant
	return append(tables, model.PriceTable{Source: model.PriceBuiltIn, Date: checked, Models: len(builtIn())})
}

func (f *catalogFile) reload(info fs.FileInfo) {
	catalog, err := readCatalog(f.path)
	if err != nil {
		catalog = new(Catalog)
		if f.catalog != nil { // a harness may be half way through writing it
			*catalog = *f.catalog
		}
		catalog.Problem = safefile.Cause(err).Error()
	}
	catalog.Source, catalog.Path = f.source, f.path
	catalog.Date = info.ModTime().UTC()
	f.catalog, f.info = catalog, info
}

func readCatalog(path string) (*Catalog, error) {
	data, err := safefile.Read(path, MaxCatalogSize)
	if err != nil {
		return nil, err
	}
	return parseCatalog(data)
}

// Fetch downloads a catalog, through the proxy that env names. The one that was fetched before stays, unless the new one can be read.
func (c *CatalogFiles) Fetch(ctx context.Context, address string, env model.Env) error {
	address = cmp.Or(address, DefaultCatalogURL)
	data, err := download(ctx, address, env)
	if err == nil {
		_, err = parseCatalog(data)
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	if err != nil {
		return model.AsError(fmt.Errorf("no prices came from %s: %w", withoutSecrets(address), err)).
			WithFix(`The prices are as they were. Check the network and HTTPS_PROXY, or set "prices_url" in covey.json.`)
	}
	return safefile.Replace(c.files[0].path, data, nil)
}

func download(ctx context.Context, address string, env model.Env) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTimeout, fmt.Errorf("it took over %s", model.Duration(fetchTimeout)))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	client := http.Client{Transport: &http.Transport{
		Proxy: func(r *http.Request) (*url.URL, error) { return proxy.For(env, r.URL), nil }, DisableKeepAlives: true,
	}}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, MaxCatalogSize+1))
	if len(data) > MaxCatalogSize {
		return nil, fmt.Errorf("it sent over %d MB", MaxCatalogSize>>20)
	}
	return data, err
}

func withoutSecrets(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return "prices_url"
	}
	u.User, u.RawQuery = nil, ""
	return u.String()
}
