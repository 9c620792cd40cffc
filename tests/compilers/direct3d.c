// Compiles each file with Microsoft's compiler, as wgpu would: `*.dxc` with DXC, and `*.fxc` with FXC.
// It prints a line for each, with the processor's seconds, and then any errors.
//
// It is in C because Rust's standard library needs a newer Wine than Debian 12 has.

#define COBJMACROS
#include <d3dcompiler.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

// MinGW has no `dxcapi.h`. These are the parts of its interfaces that are called here.
typedef struct {
  const void *text;
  SIZE_T size;
  UINT encoding;
} DxcBuffer;

typedef struct DxcResult {
  struct {
    void *unknown[3];
    HRESULT (*GetStatus)(struct DxcResult *, HRESULT *);
    void *GetResult;
    HRESULT (*GetErrorBuffer)(struct DxcResult *, ID3DBlob **);
  } * methods;
} DxcResult;

typedef struct DxcCompiler {
  struct {
    void *unknown[3];
    HRESULT (*Compile)(struct DxcCompiler *, DxcBuffer *, LPCWSTR *, UINT32, void *, REFIID, DxcResult **);
  } * methods;
} DxcCompiler;

HRESULT DxcCreateInstance(REFCLSID, REFIID, DxcCompiler **);

static const GUID COMPILER_CLASS = {0x73e22d93, 0xe6ce, 0x47f3, {0xb5, 0xbf, 0xf0, 0x66, 0x4f, 0x39, 0xc1, 0xb0}};
static const GUID COMPILER = {0x228b4687, 0x5a6a, 0x4730, {0x90, 0x0c, 0x97, 0x02, 0xb2, 0x20, 0x3f, 0x54}};
static const GUID RESULT = {0x58346cda, 0xdde7, 0x4497, {0x94, 0x61, 0x6f, 0x87, 0xaf, 0x5e, 0x06, 0x59}};

static HRESULT with_dxc(const char *text, const char *entry, ID3DBlob **errors) {
  wchar_t wide_entry[256];
  mbstowcs(wide_entry, entry, ARRAYSIZE(wide_entry));
  LPCWSTR arguments[] = {
      L"-E", wide_entry, L"-T", L"cs_6_6", L"-HV", L"2018", L"-no-warnings", L"-Ges", L"-enable-16bit-types",
  };
  DxcBuffer source = {.text = text, .size = strlen(text), .encoding = CP_UTF8};
  DxcCompiler *compiler;
  DxcResult *result;
  HRESULT status = DxcCreateInstance(&COMPILER_CLASS, &COMPILER, &compiler);
  if (SUCCEEDED(status)) {
    status = compiler->methods->Compile(compiler, &source, arguments, ARRAYSIZE(arguments), NULL, &RESULT, &result);
  }
  if (SUCCEEDED(status)) {
    result->methods->GetErrorBuffer(result, errors);
    result->methods->GetStatus(result, &status);
  }
  return status;
}

static HRESULT with_fxc(const char *text, const char *entry, ID3DBlob **errors) {
  ID3DBlob *code;
  return D3DCompile(text, strlen(text), "", NULL, NULL, entry, "cs_5_1", D3DCOMPILE_ENABLE_STRICTNESS, 0, &code,
                    errors);
}

static double processor_seconds(void) {
  FILETIME created, exited, kernel, user;
  GetProcessTimes(GetCurrentProcess(), &created, &exited, &kernel, &user);
  return ((ULONGLONG)user.dwHighDateTime << 32 | user.dwLowDateTime) * 1e-7;
}

static bool compile(const char *path) {
  static char text[16 << 20];
  FILE *file = fopen(path, "rb");
  if (!file) {
    perror(path);
    return false;
  }
  text[fread(text, 1, sizeof text - 1, file)] = '\0';
  fclose(file);
  char entry[256] = "";
  sscanf(text, "// %255s", entry);

  ID3DBlob *errors = NULL;
  double start = processor_seconds();
  HRESULT status = (strcmp(strrchr(path, '.'), ".dxc") ? with_fxc : with_dxc)(text, entry, &errors);
  printf("%.2f %s\n", processor_seconds() - start, path);
  fflush(stdout);
  if (FAILED(status)) {
    fprintf(stderr, "%s fails with %lx\n%s\n", path, status, errors ? (char *)ID3D10Blob_GetBufferPointer(errors) : "");
  }
  return SUCCEEDED(status);
}

int main(int count, char **paths) {
  bool have_all_passed = true;
  for (int index = 1; index < count; index++) {
    have_all_passed &= compile(paths[index]);
  }
  return !have_all_passed;
}
