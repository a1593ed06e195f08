/* What dnnb/onednn.h takes from oneDNN. The real types differ between its versions, which is no change of dnnb's. */
typedef enum { foreign_data_type } dnnl_data_type_t;
typedef const struct foreign_memory_desc *const_dnnl_memory_desc_t;
typedef struct foreign_engine *dnnl_engine_t;
typedef struct foreign_stream *dnnl_stream_t;
